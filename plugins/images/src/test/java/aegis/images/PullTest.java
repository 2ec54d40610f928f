package aegis.images;

import static aegis.images.ScriptedRegistry.reply;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.spi.StoredImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Base64;
import java.util.Deque;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Pulls from a scripted registry, for what a real one cannot be made to do. */
class PullTest extends StoreFixture {
  private static final byte[] NONE = new byte[0];

  private TestImage image;
  private ScriptedRegistry registry;

  @BeforeEach
  void startRegistry() throws IOException {
    image = new TestImage(new TestLayer().file("one", "1"), new TestLayer().file("two", "2"));
    registry = new ScriptedRegistry(image);
  }

  @AfterEach
  void stopRegistry() throws IOException {
    registry.close();
  }

  private StoredImage pull(String name) throws IOException {
    return store.pull(registry.address() + "/" + name, said::add);
  }

  private void assertPulls() throws IOException {
    StoredImage pulled = pull("a");
    assertThat(pulled.digest()).isEqualTo(image.manifest);
    assertThat(tree(pulled.root())).containsExactly("one", "two");
  }

  private void assertFails(String name, String reason) throws IOException {
    assertThatThrownBy(() -> pull(name)).hasMessageContaining(reason);
    assertStoreIsEmpty();
  }

  private boolean isLastLayer(ScriptedRegistry.Request request) {
    return request.path().endsWith(image.layerBlobs.get(1));
  }

  private byte[] cutOff() {
    byte[] whole = reply(200, image.blobs.get(image.layerBlobs.get(1)));
    return Arrays.copyOf(whole, whole.length - 10);
  }

  @Test
  void aLayerThatIsInTheStoreIsNotDownloaded() throws IOException {
    load(new TestImage(new TestLayer().file("one", "1")).dockerArchive("b"));
    assertPulls();
    assertThat(registry.requests)
        .noneMatch(request -> request.path().endsWith(image.layerBlobs.get(0)));
    assertThat(said).contains("layer 1 of 2 is already here", "layer 2 of 2");
  }

  @Test
  void aLoginBuysATokenAndNeitherFollowsARedirect() throws IOException {
    String login = Base64.getEncoder().encodeToString("me:secret".getBytes(UTF_8));
    Files.write(
        Files.createDirectory(folder.resolve(".docker")).resolve("config.json"),
        TestImage.json("{'auths':{'%s':{'auth':'%s'}}}", registry.address(), login));
    try (ScriptedRegistry storage = new ScriptedRegistry(image)) {
      registry.script =
          request -> {
            if (request.path().startsWith("/token")) {
              return request.headers().contains("Basic " + login)
                  ? reply(200, TestImage.json("{'token':'pass'}"))
                  : reply(401, NONE);
            }
            if (!request.headers().contains("Bearer pass")) {
              return reply(
                  401,
                  "WWW-Authenticate: Bearer realm=\"http://"
                      + registry.address()
                      + "/token\",service=\"s\"",
                  NONE);
            }
            return isLastLayer(request)
                ? reply(307, "Location: http://" + storage.address() + request.path(), NONE)
                : null;
          };
      assertPulls();
      assertThat(storage.requests)
          .singleElement()
          .satisfies(one -> assertThat(one.headers()).doesNotContainIgnoringCase("authorization"));
    }
  }

  @Test
  void aBusyServerAndACutOffDownloadAreTriedAgain() throws IOException {
    Deque<byte[]> faults = new ArrayDeque<>(List.of(reply(503, NONE), cutOff()));
    registry.script = request -> isLastLayer(request) ? faults.poll() : null;
    assertPulls();
    assertThat(said).filteredOn(line -> line.startsWith("trying again")).hasSize(2);
  }

  @Test
  @Tag("slow")
  void aDownloadThatIsAlwaysCutOffLeavesNothing() throws IOException {
    registry.script = request -> isLastLayer(request) ? cutOff() : null;
    assertFails("a", "try again");
  }

  @Test
  void contentWithAnotherDigestIsRefusedAtOnce() throws IOException {
    registry.script = request -> isLastLayer(request) ? reply(200, new byte[9]) : null;
    assertFails("a", "wrong digest");
    registry.script =
        request ->
            request.path().contains("manifests") ? reply(200, image.blobs.get(image.index)) : null;
    assertFails("a", "wrong digest");
    assertFails("a@" + image.manifest, "wrong digest");
    assertThat(said).noneMatch(line -> line.startsWith("trying again"));
  }

  @Test
  void aMissingImageAndAnOversizedManifestAreExplained() throws IOException {
    assertFails("a:other", "no such image");
    registry.script = request -> reply(200, new byte[9 << 20]);
    assertFails("a", "sent more than");
  }

  @Test
  void aBrokenDockerConfigIsNamedAndNotQuoted() throws IOException {
    Path config = Files.writeString(folder.resolve("config.json"), "{\"auths\": hunter2");
    environment.put("DOCKER_CONFIG", folder.toString());
    assertThatThrownBy(() -> pull("a"))
        .hasMessageContaining(config.toString())
        .hasMessageNotContaining("hunter2")
        .hasNoCause();
  }
}
