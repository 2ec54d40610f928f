package aegis.e2e.images;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.ImageRegistry;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.RunningCommand;
import aegis.e2e.fixture.TestCommand;
import aegis.e2e.fixture.TestImages;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** {@code aegis image pull} from a real registry, by a user who is not root. */
class PullIT {
  private static final ObjectMapper JSON = new ObjectMapper();

  private UserWorkspace here;
  private ImageRegistry registry;
  private String digest;

  @BeforeEach
  void pushAnImage() throws IOException {
    here = UserWorkspace.of(User.leastPrivileged()).require("process").withOwnState();
    registry = new ImageRegistry();
    digest = registry.push(TestImages.BUSYBOX);
  }

  @AfterEach
  void stopRegistry() {
    if (registry != null) {
      registry.close();
    }
  }

  private TestCommand pull() throws IOException {
    return registry.pull(here, "busybox");
  }

  private TestCommand run(String reference) throws IOException {
    return here.aegis("run", "--image", reference);
  }

  private void assertRuns(String reference) throws IOException {
    run(reference).run().assertPrinted("hello in /app\n");
  }

  private void assertStoreHoldsNothing() throws IOException {
    here.shell("cd \"$AEGIS_STATE\"/images-* && find images layers scratch -mindepth 1")
        .run()
        .assertPrinted("");
  }

  @Test
  void onlyAPullDownloadsAndTheDigestThatRunsIsShownAndAudited() throws IOException {
    String name = registry.address() + "/busybox";
    run(name).run().assertComplained(125, "aegis image pull " + name);

    CommandResult pulled = pull().succeed();
    registry.close();

    assertThat(pulled.stdout()).contains(digest, name + ":latest");
    assertThat(pulled.stderr()).contains("layer 3 of 3");
    assertRuns(name + "@" + digest);
    run(name + "@sha256:" + "0".repeat(64)).run().assertComplained(125, "is not in the store");
    here.write("aegis.yaml", "tools: {greet: {image: '" + name + "'}}");
    assertThat(here.aegis("check").succeed().stdout()).contains(digest);
    assertThat(here.aegis("audit", "--json").succeed().stdout())
        .contains("\"imageDigest\":\"" + digest);
    assertThat(here.aegis("image", "list", "--json").succeed().json().findValuesAsText("digest"))
        .containsExactly(digest);
    here.aegis("image", "remove", name).succeed();
    assertStoreHoldsNothing();
  }

  @Test
  void theCertificateAndTheLoginAreCheckedAndAHelperCanGiveTheLogin() throws IOException {
    assertThat(pull().env("SSL_CERT_FILE", "").run().assertStatus(1).stderr())
        .contains("not trusted", "SSL_CERT_FILE");
    assertThat(pull().env("DOCKER_CONFIG", here.path("none")).run().assertStatus(1).stderr())
        .contains("denies access", "add a login");
    here.write(
        "helped/config.json", "{\"credHelpers\": {\"" + registry.address() + "\": \"test\"}}");
    here.write(
        "bin/docker-credential-test",
        """
        #!/bin/sh
        cat >/dev/null
        echo '{"Username": "reader", "Secret": "'$PASSWORD'"}'
        """);
    TestCommand helped =
        pull()
            .env("DOCKER_CONFIG", here.path("helped"))
            .env("PATH", here.path("bin") + ":" + Live.PATH);

    assertThat(helped.env("PASSWORD", "hunter2").run().assertStatus(1).stderr())
        .contains("denies access")
        .doesNotContain("hunter2");
    assertStoreHoldsNothing();
    assertThat(helped.env("PASSWORD", "secret").succeed().stdout()).contains(digest);
  }

  @Test
  void aLoginBuysATokenWhichDoesNotFollowARedirect() throws Exception {
    UserWorkspace files = ImageRegistry.newFolder();
    try (TokenService service = new TokenService(files);
        ImageRegistry large = new ImageRegistry(files, service.settings())) {
      large.push(TestImages.BUSYBOX);
      service.downloads.clear();

      assertThat(large.pull(here, "busybox").succeed().stdout()).contains(digest);

      assertThat(service.downloads).hasSize(4).containsOnly("");
    }
  }

  /** The other entries name the same image, under digests of their own. */
  @Test
  void ofAnIndexThePlainBuildForThisMachineIsTakenWithItsZstdLayers() throws IOException {
    UserWorkspace layout = UserWorkspace.of(User.BUILDER);
    layout
        .command(
            "skopeo",
            "--insecure-policy",
            "copy",
            "--dest-compress-format=zstd",
            "docker-archive:" + TestImages.BUSYBOX.archive(),
            "oci:.")
        .succeed();
    ObjectNode own =
        (ObjectNode) JSON.readTree(layout.path("index.json").toFile()).at("/manifests/0");
    ObjectNode manifest =
        (ObjectNode) JSON.readTree(blobIn(layout, own.path("digest").asText()).toFile());
    assertThat(manifest.at("/layers/0/mediaType").asText()).endsWith("+zstd");
    String machine = System.getProperty("os.arch").replace("aarch64", "arm64");
    ObjectNode index =
        JSON.createObjectNode()
            .put("schemaVersion", 2)
            .put("mediaType", "application/vnd.oci.image.index.v1+json");
    for (List<String> platform : List.of(List.of("s390x", ""), List.of(machine, "v9"))) {
      manifest.putObject("annotations").put("platform", platform.toString());
      ObjectNode other = store(layout, manifest, own.path("mediaType").asText());
      other
          .putObject("platform")
          .put("os", "linux")
          .put("architecture", platform.get(0))
          .put("variant", platform.get(1));
      index.withArray("manifests").add(other);
    }
    own.putObject("platform").put("os", "linux").put("architecture", machine);
    index.withArray("manifests").add(own);
    ObjectNode top = store(layout, index, index.path("mediaType").asText());
    layout.write("index.json", "{\"schemaVersion\": 2, \"manifests\": [" + top + "]}");
    String indexDigest =
        registry.push("oci:" + layout.folder(), "several", "--all", "--preserve-digests");

    assertThat(registry.pull(here, "several").succeed().stdout())
        .startsWith(own.path("digest").asText());

    assertRuns(registry.address() + "/several@" + indexDigest);
  }

  private static Path blobIn(UserWorkspace layout, String digest) {
    return layout.path("blobs/" + digest.replace(':', '/'));
  }

  /** Adds a document to an OCI layout, and returns its descriptor. */
  private static ObjectNode store(UserWorkspace layout, JsonNode document, String type)
      throws IOException {
    String text = document.toString();
    String digest =
        "sha256:" + layout.command("sha256sum").input(text).succeed().stdout().substring(0, 64);
    Files.writeString(blobIn(layout, digest), text);
    return JSON.createObjectNode()
        .put("mediaType", type)
        .put("digest", digest)
        .put("size", text.length());
  }

  @Test
  void aLayerThatWasChangedInTheRegistryLeavesNothing() throws IOException {
    Path layer =
        registry.blob(
            JSON.readTree(registry.blob(digest).toFile()).at("/layers/2/digest").asText());
    byte[] content = Files.readAllBytes(layer);
    // The time in the gzip header, so that the layer still unpacks to the same files.
    content[4] ^= 1;
    Files.write(layer, content);

    assertThat(pull().run().assertStatus(1).stderr()).contains("wrong digest");

    assertStoreHoldsNothing();
  }

  @Test
  void aPullGoesThroughTheProxyAndRepeatsADownloadThatIsCutOff() throws IOException {
    try (TunnelProxy proxy = new TunnelProxy(registry.port())) {
      AtomicBoolean hasCutOne = new AtomicBoolean();
      proxy.goesOn = () -> hasCutOne.getAndSet(true);

      CommandResult pulled = proxy.usedBy(pull()).succeed();

      assertThat(pulled.stderr()).containsOnlyOnce("trying again");
      assertThat(pulled.stdout()).contains(digest);
      assertThat(proxy.requests).containsOnly("CONNECT " + registry.address() + " HTTP/1.1");
    }
  }

  @Test
  void aSecondPullWaitsAndFinishesTheImageWhenTheFirstIsKilled() throws IOException {
    String name = registry.address() + "/busybox";
    Semaphore held = new Semaphore(0);
    try (TunnelProxy proxy = new TunnelProxy(registry.port())) {
      proxy.goesOn =
          () -> {
            held.acquireUninterruptibly();
            return false;
          };
      try (RunningCommand first = proxy.usedBy(pull()).start()) {
        RunningCommand.eventually("the download is under way", held::hasQueuedThreads);
        try (RunningCommand second = pull().start()) {
          RunningCommand.eventually(
              "the second waits", () -> second.stderr().contains("waiting for"));
          run(name).run().assertComplained(125, "is not in the store");

          first.signal("KILL");

          second.await().assertStatus(0);
        }
      } finally {
        held.release(Integer.MAX_VALUE);
      }
    }
    assertRuns(name);
  }

  /** The download fits on this disk, and the files in it do not. */
  @Test
  void aFullDiskIsNamedAndLeavesNothing() throws IOException {
    TestCommand command = pull();
    String script =
        """
        store=$AEGIS_STATE/images-0
        mkdir "$store" && mount -t tmpfs -o size=6m,mode=700 small "$store"
        head -c 4500k /dev/zero >"$store"/other
        "$@" 2>&1 || find "$store"/images "$store"/layers "$store"/scratch -mindepth 1 -printf 'left %p\\n'
        rm "$store"/other
        "$@"
        """;
    List<String> words = command.builder().command();
    words.addAll(
        words.indexOf(here.distribution().launcher().toString()),
        List.of("unshare", "--map-root-user", "--mount", "sh", "-ec", script, "-"));

    assertThat(command.succeed().stdout())
        .containsSubsequence("No space left", "make room", digest)
        .doesNotContain("left /");
  }
}
