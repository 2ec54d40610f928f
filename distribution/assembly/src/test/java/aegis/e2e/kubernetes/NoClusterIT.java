package aegis.e2e.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.TestCommand;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** The kubernetes rung on a machine that names no cluster. */
class NoClusterIT {
  @Test
  void doctorSaysHowToNameOneAndLoadsNoClient() throws IOException {
    UserWorkspace here = UserWorkspace.of(User.leastPrivileged());

    CommandResult doctor =
        here.aegis("doctor").env("AEGIS_JAVA_OPTS", "-Xlog:class+load:file=classes").succeed();

    assertThat(doctor.stdout()).contains("no cluster is named", "Set KUBECONFIG");
    assertThat(here.path("classes"))
        .content()
        .contains("KubernetesRung")
        .doesNotContain("fabric8", "PodRung");
  }

  @Test
  void aBrokenKubeconfigIsNamedAndNotQuoted() throws IOException {
    UserWorkspace here = UserWorkspace.of(User.leastPrivileged());
    TestCommand run =
        here.aegis("run", "--rung", "kubernetes", "--image", "localhost/any", "--", "true")
            .env("KUBECONFIG", here.path("conf"));

    run.run().assertComplained(125, "KUBECONFIG names no file");
    here.write("conf", "users: [{user: {token: hunter2\n");
    CommandResult broken = run.run();
    broken.assertComplained(125, "the kubeconfig", "cannot be read");
    assertThat(broken.stderr()).doesNotContain("hunter2");
  }

  @Test
  void theInitsImageIsAnArchiveAndReplacesNoFile() throws IOException {
    UserWorkspace here = UserWorkspace.of(User.leastPrivileged());
    TestCommand write =
        here.command(
            "java", "-jar", here.distribution().jar("rung-kubernetes").toString(), "init.tar");

    assertThat(write.succeed().stdout()).matches("localhost/aegis-init:[0-9a-f]{16}\n");
    here.shell("tar -xOf init.tar layer.tar | tar -t").run().assertPrinted("init\nconnector\n");
    write.run().assertComplained(1, "it exists");
  }
}
