package aegis.rung.sel4;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.rung.sel4.calls.Entropy;
import aegis.rung.sel4.calls.SyscallReply;
import aegis.rung.sel4.calls.SyscallRequest;
import aegis.rung.sel4.files.ErrnoException;
import aegis.rung.sel4.files.FileContent;
import aegis.rung.sel4.files.FileNode;
import aegis.rung.sel4.files.FileTree;
import aegis.spi.Launch;
import aegis.spi.ProgramException;
import java.io.Closeable;
import java.io.IOException;
import java.net.ProtocolException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * What the supervisor loads: the tool's file, arguments and variables. The host does not parse the
 * file.
 */
final class ProgramPayload implements Closeable {
  // These limits must match those in stack.c.
  private static final int MAX_STRING_BYTES = 2 << 20;
  private static final int MAX_STRING_COUNT = 1 << 17;

  private static final int LAUNCH_BYTES = 56;

  /** The messages for enum load_error in supervisor.h, in the same order. */
  private static final List<String> LOAD_ERRORS =
      List.of(
          "is not an ELF program",
          "is not built for aarch64",
          "is dynamically linked",
          "is damaged or cut off",
          "does not lie between the addresses 2 MiB and 128 MiB, and is not position-independent");

  /** The value of LOAD_GO, which follows those and has another fix. */
  private static final int LOAD_GO = 5;

  private final Launch launch;
  private final byte[] strings;
  private final FileContent file;

  private ProgramPayload(Launch launch, byte[] strings, FileContent file) {
    this.launch = launch;
    this.strings = strings;
    this.file = file;
  }

  static ProgramPayload find(Launch launch, FileTree tree, String directory)
      throws IOException, ProgramException {
    String name = launch.command().get(0);
    List<String> entries = new ArrayList<>(launch.command());
    launch.environment().forEach((key, value) -> entries.add(key + "=" + value));
    byte[] strings = (String.join("\0", entries) + "\0").getBytes(UTF_8);
    if (strings.length > MAX_STRING_BYTES || entries.size() > MAX_STRING_COUNT) {
      throw ProgramException.notExecutable(
          "the arguments and variables of " + name + " are too long", "Pass large values on stdin");
    }
    FileNode start = tree.find(tree.root(), directory, true);
    String path = name.contains("/") ? "" : launch.environment().getOrDefault("PATH", "");
    for (String folder : path.split(":", -1)) {
      try {
        FileNode node = tree.find(start, folder.isEmpty() ? name : folder + "/" + name, true);
        if (node.kind() == FileNode.Kind.FILE) {
          node.require(FileNode.EXECUTE);
          node.content().open();
          return new ProgramPayload(launch, strings, node.content());
        }
      } catch (ErrnoException notInThisFolder) {
        // It may be in the next folder.
      }
    }
    throw ProgramException.notFound(
        name + " is not in the sandbox, or may not be executed", "Check its name and its mode");
  }

  /** Returns the supervisor's {@code struct launch} for a machine with this much memory. */
  SyscallReply launch(long memory) {
    Instant now = Instant.now();
    return SyscallReply.of(
        SyscallReply.struct(LAUNCH_BYTES)
            .putLong(memory)
            .putLong(TimeUnit.SECONDS.toNanos(now.getEpochSecond()) + now.getNano())
            .putLong(launch.command().size())
            .putLong(launch.environment().size())
            .putLong(strings.length)
            .put(Entropy.bytes(16))
            .array());
  }

  SyscallReply answer(SyscallRequest request) throws IOException {
    if (request.number() == SyscallRequest.STRINGS && request.maxBytes() == strings.length) {
      return SyscallReply.of(strings);
    }
    if (request.number() == SyscallRequest.PROGRAM) {
      return SyscallReply.of(
          request.argument(0) < 0
              ? new byte[0]
              : file.read(request.argument(0), request.maxBytes()));
    }
    throw new ProtocolException("the supervisor made an unknown request");
  }

  ProgramException loadError(int reason) {
    if (reason == LOAD_GO) {
      return ProgramException.notExecutable(
          launch.command().get(0)
              + " is a Go program, and Go's runtime needs threads and signal handlers, which the"
              + " sel4 rung lacks",
          UnsupportedCalls.FIX);
    }
    return ProgramException.notExecutable(
        launch.command().get(0) + " " + LOAD_ERRORS.get(Math.floorMod(reason, LOAD_ERRORS.size())),
        "Build it as a static position-independent program. For C: aarch64-linux-gnu-gcc"
            + " -static-pie");
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
