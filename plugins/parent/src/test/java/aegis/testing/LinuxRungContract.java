package aegis.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.abort;

import aegis.spi.Exit;
import aegis.spi.FileGrant;
import aegis.spi.Launch;
import aegis.spi.Probe;
import aegis.spi.ProgramException;
import aegis.spi.Rung;
import aegis.spi.RungContext;
import aegis.spi.Running;
import aegis.spi.Sandbox;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/**
 * Quick live tests for a rung that runs this machine's programs. They need no root. They are
 * skipped where the rung is not usable, and fail there if {@code AEGIS_REQUIRE_LIVE} is 1. The
 * conformance kit is the thorough test.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
public abstract class LinuxRungContract {
  /** How a tool ended, and what it printed. */
  protected record ToolResult(Exit exit, String stdout, String stderr) {}

  /** A new folder of the host for each test. No tool is granted it unless the test says so. */
  @TempDir protected Path folder;

  private RungContext context;
  private Probe probe;

  /** Returns the rung to test. */
  protected abstract Rung rung();

  @BeforeAll
  protected void probeOnce(@TempDir Path cache) throws Exception {
    context = new LocalRungContext(cache, Map.of());
    probe = rung().probe(context);
  }

  @BeforeEach
  protected void requireUsableRung() {
    if (probe.reason().isPresent()) {
      String reason = "the rung is not usable: " + probe.reason().get() + ". " + probe.fix();
      if ("1".equals(System.getenv("AEGIS_REQUIRE_LIVE"))) {
        throw new AssertionError(reason);
      }
      abort(reason);
    }
  }

  @Test
  protected void aToolGetsItsInputAndReturnsItsOutputAndExitCode() throws Exception {
    assertThat(shell("tr a-z A-Z; echo warning >&2; exit 3"))
        .isEqualTo(new ToolResult(Exit.withCode(3), "INPUT", "warning\n"));
  }

  @Test
  protected void aFileCanBeReadOnlyIfItIsGranted() throws Exception {
    Files.writeString(folder.resolve("file"), "private");
    String script = "cat \"$FOLDER/file\"";

    ToolResult denied = shell(script);
    assertThat(denied.exit()).isEqualTo(Exit.withCode(1));
    assertThat(denied.stdout()).isEmpty();

    assertThat(shell(script, FileGrant.read(realFolder(), true)))
        .isEqualTo(new ToolResult(Exit.withCode(0), "private", ""));
  }

  @Test
  protected void aFolderCanBeWrittenOnlyIfItIsGrantedForWriting() throws Exception {
    String script = "tee \"$FOLDER/file\"";

    assertThat(shell(script, FileGrant.read(realFolder(), true)).exit())
        .isEqualTo(Exit.withCode(1));
    assertThat(folder).isEmptyDirectory();

    assertThat(shell(script, FileGrant.write(realFolder(), true)).exit())
        .isEqualTo(Exit.withCode(0));
    assertThat(folder.resolve("file")).hasContent("input");
  }

  @Test
  protected void aMissingProgramIsReportedByName() {
    assertThatThrownBy(() -> run(List.of("no-such-program"), List.of()))
        .isInstanceOf(ProgramException.class)
        .hasMessageContaining("no-such-program");
  }

  /** Runs a script with "input" on its stdin, and with {@link #folder} in {@code $FOLDER}. */
  protected ToolResult shell(String script, FileGrant... grants) throws Exception {
    return run(List.of("sh", "-c", script), List.of(grants));
  }

  private ToolResult run(List<String> command, List<FileGrant> grants) throws Exception {
    try (Sandbox sandbox = rung().prepare(withSystem(grants).build(), context)) {
      Running tool =
          sandbox.start(
              Launch.of(command, Map.of("PATH", "/usr/bin:/bin", "FOLDER", realFolder())));
      try (OutputStream stdin = tool.stdin()) {
        stdin.write("input".getBytes(UTF_8));
      } catch (IOException alreadyEnded) {
        // The tool did not need its input, or did not start.
      }
      String stdout = new String(tool.stdout().readAllBytes(), UTF_8);
      String stderr = new String(tool.stderr().readAllBytes(), UTF_8);
      return new ToolResult(tool.await(), stdout, stderr);
    }
  }

  private String realFolder() throws IOException {
    return folder.toRealPath().toString();
  }

  /** Returns a sandbox with the system's programs and libraries, and these grants. */
  public static SandboxSpec.Builder withSystem(List<FileGrant> grants) throws IOException {
    List<FileGrant> files = new ArrayList<>(grants);
    Map<String, String> links = new TreeMap<>();
    for (String name : List.of("/usr", "/bin", "/lib", "/lib64")) {
      Path path = Path.of(name);
      if (Files.isSymbolicLink(path)) {
        links.put(name, path.toRealPath().toString());
      } else if (Files.isDirectory(path)) {
        files.add(FileGrant.system(name, true));
      }
    }
    return SandboxSpec.builder().files(files).links(links);
  }
}
