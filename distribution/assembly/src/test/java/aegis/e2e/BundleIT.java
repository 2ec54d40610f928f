package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Distribution;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** {@code aegis bundle}. */
class BundleIT {
  private UserWorkspace here;

  @BeforeEach
  void unpackWithAnUnusableRung() throws IOException {
    Distribution own = Distribution.unpack(User.BUILDER);
    PluginJars.withRung(own.plugins().resolve("leaky.jar"), NoConfinementRung.class);
    here = UserWorkspace.of(User.BUILDER).require("process").using(own);
  }

  private CommandResult bundle(String... arguments) throws IOException {
    return here.aegis("bundle").with(arguments).env("AEGIS_TEST_ABSENT", 1).run();
  }

  @Test
  void aBundleHasOnlyTheNamedRungsJarsAndRunsByItself() throws IOException {
    CommandResult result = bundle("--rungs", "process", "new/small").assertStatus(0);
    assertThat(result.stderr()).contains("also brings the rung \"process-landlock\"");

    Distribution small = new Distribution(here.path("new/small"));
    try (Stream<Path> jars = Files.list(small.plugins())) {
      assertThat(jars)
          .containsExactlyInAnyOrder(
              small.jar("rung-process"),
              small.jar("rung-toolkit"),
              small.jar("lib-init"),
              small.jar("lib-linux"),
              small.jar("images"),
              small.jar("secrets"));
    }
    assertThat(small.home().resolve("LICENSE")).isNotEmptyFile();
    assertThat(small.home().resolve("share/apparmor/aegis.apparmor")).isNotEmptyFile();
    Files.move(here.distribution().home(), here.path("moved"));
    here.using(small).aegis("run", "--", "echo", "ran").run().assertPrinted("ran\n");
  }

  @Test
  void withoutTheImagesPluginToolsRunAndOneWithAnImageIsToldWhatIsMissing() throws IOException {
    bundle("--rungs", "process", "--no-images", "small").assertStatus(0);
    UserWorkspace small = here.using(new Distribution(here.path("small")));

    assertThat(small.distribution().jar("images")).doesNotExist();
    small.aegis("run", "--", "echo", "ran").run().assertPrinted("ran\n");
    small.aegis("run", "--image", "busybox").run().assertComplained(125, "aegis-images");
    small.aegis("image", "list").run().assertComplained(1, "aegis-images");
  }

  @Test
  void supportedLeavesOutAnUnusableRungWhichCanStillBeNamed() throws IOException {
    bundle("--supported", here.mkdir("usable").toString()).assertStatus(0);
    assertThat(new Distribution(here.path("usable")).jar("rung-process")).exists();
    assertThat(here.path("usable/plugins/leaky.jar")).doesNotExist();

    bundle("--rungs", "leaky", "named").assertStatus(0);
    assertThat(here.path("named/plugins").toFile().list())
        .containsExactlyInAnyOrder("leaky.jar", "aegis-secrets-" + Distribution.VERSION + ".jar");
  }

  @Test
  void aFolderThatHoldsAnythingIsLeftAlone() throws IOException {
    here.write("full/keep", "mine");
    bundle("--rungs", "process", "full").assertComplained(1, "not an empty folder");
    assertThat(here.path("full").toFile().list()).containsExactly("keep");
  }

  @Test
  void anUnknownRungOrAnUnclearChoiceWritesNothing() throws IOException {
    bundle("--rungs", "process,absent", "out").assertComplained(1, "\"absent\" is not installed");
    bundle("out").assertComplained(2, "either --rungs or --supported");
    bundle("--supported", "--rungs", "process", "out").assertComplained(2, "either");
    assertThat(here.path("out")).doesNotExist();
  }
}
