package aegis.e2e.workspace;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Distribution;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.Rungs;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;

/** Interactive programs work on a terminal of their own, and the user's always comes back. */
@Rungs(
    value = "process",
    once = {"gvisor", "microvm-emulated"},
    onceInAll = "container")
class TerminalIT extends WithDaemon {
  /** Takes pairs of an action and its value, as drive.py does, and returns what that prints. */
  private CommandResult drive(String steps, String... arguments) throws IOException {
    Live.program("python3");
    here.write(
        "drive.py",
        Files.readString(
            Distribution.CHECKOUT.resolve("distribution/assembly/src/test/terminal/drive.py")));
    return here.command(
            "python3", "drive.py", "[" + steps + "]", here.distribution().launcher().toString())
        .with(arguments)
        .env("TERM", "xterm")
        .run();
  }

  @Test
  void aShellHasASizeJobControlAndCtrlC() throws IOException {
    create("--env", "PS1=ready>");
    drive(
            """
            ["see", "ready>"], ["type", "stty size; echo $TERM\\n"], ["see", "30 100"], ["see", "xterm"],
            ["resize", [40, 120]], ["type", "until [ \\"$(stty size)\\" != '30 100' ]; do sleep 0.1; done; stty size\\n"], ["see", "40 120"],
            ["type", "sh -c 'echo $((6 * 7)); exec sleep 600'\\n"], ["see", "42"], ["type", "\\u001a"], ["see", "Stopped"],
            ["type", "kill -9 %1; sh -c 'echo $((6 * 8)); exec sleep 600'\\n"], ["see", "48"], ["type", "\\u0003"], ["see", "ready>"],
            ["type", "echo got $?; exit 5\\n"], ["see", "got 130"]
            """,
            "workspace", "exec", name, "-it", "--", "bash", "--norc")
        .assertPrinted("5 restored\n");
  }

  @Test
  void vimAndAPythonPromptWork() throws IOException {
    Live.program("vim.tiny");
    here.mkdir("out");
    drive(
            """
            ["see", "~"], ["type", "itext\\u001b:wq\\r"], ["see", ">>> "], ["type", "6 * 7\\r"], ["see", "42"], ["see", ">>> "], ["type", "\\u0004"]
            """,
            "run",
            "--rung",
            rung,
            "-t",
            "--write",
            "out",
            "--",
            "sh",
            "-c",
            "vim.tiny out/file && python3 -q")
        .assertPrinted("0 restored\n");
    assertThat(here.path("out/file")).hasContent("text");
  }

  @Test
  void theTerminalComesBackHoweverTheRunEnds() throws IOException {
    Live.assume(
        rung.equals("process"), "the user's terminal is handled in the same way on every rung");
    String[] command = {
      "run", "-t", "--time", "60s", "--", "sh", "-c", "stty raw; echo ready; sleep 600"
    };
    String ready = "[\"see\", \"ready\"], [\"type\", \"x\"], ";

    drive(ready + "[\"signal\", 9]", command).assertPrinted("137 restored\n");
    drive(ready + "[\"signal\", 15]", command).assertPrinted("143 restored\n");
    drive(ready + "[\"type\", \"\\u001d\\u001d\\u001d\"]", command).assertPrinted("125 restored\n");
  }
}
