package aegis.host.resolve;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.host.config.Tool;
import aegis.host.environment.SearchPath;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A version manager has put a folder of shims first on the host's PATH. */
class ShimTest {
  private Path pyenv;
  private Path shims;

  @BeforeEach
  void installShims(@TempDir Path home) throws IOException {
    pyenv = home.toRealPath().resolve(".pyenv");
    shims = Files.createDirectories(pyenv.resolve("shims"));
    for (String name : List.of("cat", "only-a-shim")) {
      Files.setPosixFilePermissions(
          Files.writeString(shims.resolve(name), "#!/bin/sh\n"),
          PosixFilePermissions.fromString("rwx------"));
    }
  }

  private ProgramLocation locate(Tool.Builder builder) {
    Tool tool = builder.build();
    FileView view =
        new FileView(
            new SystemFiles(Runnable::run).paths(), FileGrantResolver.resolve(tool), List.of());
    return ProgramLocation.onHost(
        tool, tool.command().get(0), view, null, SearchPath.parse(shims + ":relative::/usr/bin"));
  }

  @Test
  void theSystemsProgramIsTakenOverAHiddenShimAndTheHintNamesTheGrant() {
    ProgramLocation program = locate(Tool.builder("t").command("cat"));

    assertThat(program.file().orElseThrow().real().startsWith(pyenv)).isFalse();
    assertThat(program.path().toString())
        .startsWith("/usr/bin:")
        .doesNotContain("shims", "relative");
    assertThat(program.hints()).singleElement().asString().endsWith("add --read " + pyenv);
  }

  @Test
  void onceGrantedTheShimIsTaken() {
    ProgramLocation program = locate(Tool.builder("t").command("cat").read(pyenv));

    assertThat(program.file().orElseThrow().real()).isEqualTo(shims.resolve("cat"));
    assertThat(program.path().folders()).startsWith(shims);
    assertThat(program.hints()).isEmpty();
  }

  @Test
  void aShimWithNoRivalIsShownAloneAndItsFolderComesLastOnThePath() {
    ProgramLocation program = locate(Tool.builder("t").command("only-a-shim"));

    assertThat(program.path().folders()).endsWith(shims);
    assertThat(program.hints()).singleElement().asString().endsWith("add --read " + pyenv);
  }
}
