package aegis.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.api.Request;
import aegis.host.config.CommandException;
import aegis.host.config.Config;
import aegis.host.config.Tool;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProgramTest extends HostFixture {
  private CommandException failure(Tool.Builder tool) {
    return (CommandException) check(tool).problem().orElseThrow();
  }

  @Test
  void aToolSeesItsOwnCommandFileAndNothingBesideIt() throws IOException {
    script("hello.sh", "#!/bin/sh\necho hello\n");

    assertThat(grant(tool("./hello.sh")).invoke(Request.empty()).stdoutText()).isEqualTo("hello\n");
    assertThat(granted(rung.lastSpec())).containsExactly("read work/hello.sh");
  }

  @Test
  void aMissingProgramIsToldFromOneThatCannotBeExecuted() throws IOException {
    file("plain.sh", "#!/bin/sh\n");

    assertThat(failure(tool("no-such-program")))
        .hasMessageContaining("not on PATH")
        .matches(e -> !e.found());
    assertThat(failure(tool("./absent")))
        .hasMessageContaining("does not exist")
        .matches(e -> !e.found());
    assertThat(failure(tool("./plain.sh")))
        .hasMessageContaining("chmod +x ./plain.sh")
        .matches(CommandException::found);
    assertThat(failure(tool("/usr/bin/wc -w"))).hasMessageContaining("a word of its own");
    assertThat(failure(tool("/usr")))
        .hasMessageContaining("Name a file")
        .matches(CommandException::found);
  }

  @Test
  void aScriptWithWindowsLineEndsOrNoInterpreterIsRefused() throws IOException {
    script("dos.sh", "#!/bin/sh\r\ntrue\r\n");
    script("lost.sh", "#!/usr/bin/env no-such-interpreter\n");

    assertThat(failure(tool("./dos.sh"))).hasMessageContaining("Windows line ends");
    assertThat(failure(tool("./lost.sh")))
        .hasMessageContaining("no-such-interpreter, which is missing");
  }

  @Test
  void anInterpreterOutsideTheSystemNeedsTheGrantThatTheMessageNames() throws IOException {
    Path python = script("../.pyenv/versions/3.12/bin/python", "#!/bin/sh\n");
    Path tree = scratch.resolve(".pyenv/versions/3.12");
    script("report.py", "#!" + python + "\n");
    Path config =
        file("aegis.yaml", "tools:\n  t:\n    rung: unconfined\n    command: ./report.py");

    assertThat(failure(tool("./report.py"))).hasMessageEndingWith("add --read " + tree);
    assertThatThrownBy(() -> host().grant(Config.read(config).tool("t")))
        .hasMessageStartingWith(config + ":4: tool \"t\": ")
        .hasMessageEndingWith("add " + tree + " to the tool's read list");
    assertThat(check(tool("./report.py").read(tree)).problem()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    ".nvm/versions/node/v20/bin/node, .nvm/versions/node/v20",
    ".pyenv/shims/python, .pyenv",
    "app/node_modules/server/dist/index.js, app/node_modules"
  })
  void aProgramInAnInstallationGetsAHintUntilThatIsGranted(String program, String tree)
      throws IOException {
    String command = script(program, "#!/bin/sh\n").toString();

    assertThat(check(tool(command)).notes())
        .singleElement()
        .asString()
        .endsWith("add --read " + work.resolve(tree));
    assertThat(check(tool(command).read(Path.of(tree))).notes()).isEmpty();
  }

  @Test
  void aGrantedPathIsWhereTheCommandIsLookedUp() throws IOException {
    script("tools/mine", "#!/bin/sh\n");

    assertThat(granted(specOf(grant(tool("mine").env("PATH", work + "/tools")))))
        .containsExactly("read work/tools/mine");
    assertThat(rung.lastLaunch().environment()).containsEntry("PATH", work + "/tools");
    assertThat(failure(tool("true").env("PATH", work + "/tools")))
        .hasMessageContaining("not on PATH");
  }

  @Test
  void aCommandThatIsALinkKeepsItsName() throws IOException {
    script("../real.sh", "#!/bin/sh\n");
    link("alias", "../real.sh");

    SandboxSpec spec = specOf(grant(tool("./alias")));

    assertThat(granted(spec)).containsExactly("read real.sh");
    assertThat(spec.links()).containsEntry(work + "/alias", "../real.sh");
    assertThat(failure(tool("./alias").write(work)))
        .hasMessageContaining("a link in a writable grant");
  }
}
