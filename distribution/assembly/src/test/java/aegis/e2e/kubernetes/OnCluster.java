package aegis.e2e.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.Distribution;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.TempFolders;
import aegis.e2e.fixture.TestCommand;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.ThreadLocalRandom;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.parallel.ResourceLock;

/** A test class that has the real cluster of {@code cluster.sh} to itself. */
@ResourceLock("cluster")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class OnCluster {
  static final Path SCRIPTS = Distribution.CHECKOUT.resolve("distribution/assembly/src/test/host");
  private static final String CLUSTER = SCRIPTS.resolve("cluster.sh").toString();

  /** Holds the CA, the init's image, and the kubeconfig of a user with the shipped role. */
  private Path shared;

  UserWorkspace here;

  @BeforeAll
  void startCluster() throws IOException {
    String folder = System.getenv().getOrDefault("CLUSTER_DIR", "");
    Live.require(
        User.BUILDER.isRoot()
            && !folder.isEmpty()
            && Files.exists(Path.of(folder, "programs/busybox.tar")),
        "there is no Kubernetes to test on; ./verify installs it as root, with micromamba");
    Live.require(
        Files.isDirectory(Path.of("/sys/fs/cgroup/memory")), "the test cluster needs cgroup v1");
    here = UserWorkspace.of(User.BUILDER);
    here.command(CLUSTER, "up").succeed();
    shared = TempFolders.folder("cluster", User.BUILDER);
    script(
            """
            cp "$CLUSTER_DIR/run/pki/ca.crt" "$SHARED"
            java -jar "$DISTRIBUTION"/plugins/aegis-rung-kubernetes-*.jar "$SHARED/init.tar" >"$SHARED/init.name"
            "$CLUSTER" import "$SHARED/init.tar"
            k apply -f "$DISTRIBUTION/share/kubernetes/sandboxes.yaml"
            k create serviceaccount host
            k create rolebinding host --role aegis-host --serviceaccount aegis-sandboxes:host
            kubeconfig "$(k create token host)" >"$KUBECONFIG"
            chmod a+r "$SHARED"/*
            eventually k get serviceaccount default
            """)
        .succeed();
  }

  @AfterAll
  void stopCluster() throws IOException {
    if (shared != null) {
      here.command(CLUSTER, "down").succeed();
    }
  }

  @BeforeEach
  void enterNewFolder() throws IOException {
    here = UserWorkspace.of(User.BUILDER);
  }

  @AfterEach
  void noPodIsLeft() throws IOException {
    try {
      assertThat(output("sandboxes -o name")).isEmpty();
    } finally {
      script("k delete pods --all --force").run();
    }
  }

  /** Returns a script that runs in the cluster's network, after {@code cluster-functions.sh}. */
  TestCommand script(String text) throws IOException {
    return here.command(CLUSTER, "in", "bash", "-c", ". \"$SCRIPTS/cluster-functions.sh\"\n" + text)
        .env("CLUSTER", CLUSTER)
        .env("SCRIPTS", SCRIPTS)
        .env("SHARED", shared)
        .env("DISTRIBUTION", here.distribution().home())
        .env("MARK", ThreadLocalRandom.current().nextInt(100_000, 1_000_000));
  }

  String output(String script) throws IOException {
    return script(script).succeed().stdout();
  }
}
