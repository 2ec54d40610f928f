package aegis.workspace;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.api.Limits;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * All that an agent may do with a workspace. It can neither apply changes nor learn the rung, and
 * each use passes the flow check and the audit log. A stopped workspace starts when it is needed.
 * It is safe for concurrent use.
 *
 * <p>The message of each {@link WorkspaceException} that it throws is safe to show the agent.
 */
public final class WorkspaceAccess {
  private static final Limits DEFAULT_TIME = Limits.unset().withTime(Duration.ofMinutes(10));
  private static final Limits COLLECTED = DEFAULT_TIME.withOutput(16 << 20);
  private static final int MAX_ERROR_BYTES = 1024;

  private final OpenWorkspace workspace;

  WorkspaceAccess(OpenWorkspace workspace) {
    this.workspace = workspace;
  }

  /**
   * Runs a step, and collects its output. Unless the tool or the step sets others, its limits are
   * 10 minutes and 16 MiB. Interrupting the caller kills the step, and leaves the interrupt flag
   * set.
   */
  public StepResult run(Step step) {
    return collect(step, "exec");
  }

  /** Starts a step with live streams. One that could not start has already ended, and says why. */
  public RunningStep start(Step step) {
    return new RunningStep(workspace.startStep(step, "exec", Limits.unset(), false));
  }

  /**
   * Runs a command in a shell that keeps its folder, variables and functions from one command to
   * the next. The result's stdout holds both streams. Past 32 KiB it is cut in the middle, where it
   * names a file of the workspace that has the rest.
   *
   * @param time a limit in place of 10 minutes. The tool's own still holds, if it is shorter.
   * @throws IllegalArgumentException if the command holds a NUL, or is longer than 1 MiB
   */
  public StepResult shell(String command, Optional<Duration> time) {
    String log = "aegis-output-%08x".formatted(ThreadLocalRandom.current().nextInt());
    Step step = ShellScript.step(command).withLog(log, OutputExcerpt.MAX_BYTES);
    StepSupervisor running =
        workspace.startStep(time.map(step::withTime).orElse(step), "shell", DEFAULT_TIME, false);
    OutputExcerpt output = new OutputExcerpt();
    try {
      running.stdin().close();
      running.slot().stdout().transferTo(output);
    } catch (IOException interrupted) {
      // The flag is still set, so the step is killed below.
    }
    StepResult result = running.awaitOrKill();
    String file = running.slot().log();
    return result.withOutput(
        output.bytes(
            file.isEmpty() ? "No file could keep them" : "The output, up to 64 MiB, is in " + file),
        new byte[0]);
  }

  /**
   * Opens a file as the tool sees it. A relative path starts in the working directory, and {@code
   * ~} is the tool's home. If the file cannot be read, reading the stream throws an exception that
   * says why.
   */
  public InputStream openFile(String path) {
    StepSupervisor running =
        workspace.startStep(fileStep("read", path), "read", DEFAULT_TIME, false);
    return new FilterInputStream(running.slot().stdout()) {
      @Override
      public int read() throws IOException {
        return checked(super.read());
      }

      @Override
      public int read(byte[] bytes, int offset, int length) throws IOException {
        return checked(super.read(bytes, offset, length));
      }

      private int checked(int read) throws IOException {
        if (read < 0) {
          byte[] error = running.slot().stderr().readNBytes(MAX_ERROR_BYTES);
          StepResult result = running.awaitOrKill().withOutput(new byte[0], error);
          if (!result.succeeded()) {
            throw new IOException(failure(path + " cannot be read", result));
          }
        }
        return read;
      }
    };
  }

  /**
   * Writes a file with the tool's rights, and makes the folders on the way. Paths are as for {@link
   * #openFile}.
   *
   * @throws WorkspaceException if that fails
   */
  public void writeFile(String path, byte[] content) {
    StepResult result =
        collect(fileStep("write", path).withInput(content).withOutput(MAX_ERROR_BYTES), "write");
    if (!result.succeeded()) {
      throw new WorkspaceException(failure(path + " cannot be written", result));
    }
  }

  /**
   * Returns the staged changes as a unified diff, which is cut in the middle past 32 KiB.
   *
   * @throws WorkspaceException if that fails, or is refused
   */
  public String diff() {
    OutputExcerpt text = new OutputExcerpt();
    workspace.forAgent("diff", () -> workspace.writeDiff(text));
    return new String(text.bytes("Read the files themselves"), UTF_8);
  }

  /** As {@link Workspace#snapshot}. */
  public void snapshot(String tag) {
    workspace.forAgent("snapshot", () -> workspace.snapshot(tag));
  }

  /** As {@link Workspace#restore}. */
  public void restore(String tag) {
    workspace.forAgent("restore", () -> workspace.restore(tag));
  }

  private Step fileStep(String action, String path) {
    try {
      return Step.of(workspace.stepServer().toString(), action, path);
    } catch (IllegalArgumentException e) {
      throw new WorkspaceException("that is not a path: it holds a NUL, or is too long", e);
    }
  }

  private static String failure(String subject, StepResult result) {
    boolean hasOwnMessage =
        result.kind() == StepResult.Kind.COMPLETED && result.stderr().length > 0;
    return Stream.concat(
            Stream.of(subject + ": " + (hasOwnMessage ? result.stderrText() : result.message())),
            result.notes().stream())
        .collect(Collectors.joining("; "));
  }

  private StepResult collect(Step step, String operation) {
    StepSupervisor running = workspace.startStep(step, operation, COLLECTED, true);
    try (OutputStream input = running.slot().stdin()) {
      input.write(step.input());
    } catch (IOException notRead) {
      // A command need not read its input.
    }
    StepResult result = running.awaitOrKill();
    try {
      return result.withOutput(
          running.slot().stdout().readAllBytes(), running.slot().stderr().readAllBytes());
    } catch (IOException e) {
      throw new UncheckedIOException("the streams of an ended step cannot fail", e);
    }
  }
}
