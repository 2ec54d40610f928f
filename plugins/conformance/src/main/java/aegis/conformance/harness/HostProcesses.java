package aegis.conformance.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Looks at the machine's processes. Those inside a VM or a user-space kernel do not show here. */
public final class HostProcesses {
  private HostProcesses() {}

  /** Returns the live processes whose command line contains this text. */
  public static List<ProcessHandle> withCommandLineContaining(Object text) {
    return ProcessHandle.allProcesses()
        .filter(process -> commandLine(process).contains(text.toString()))
        .toList();
  }

  static List<ProcessHandle> probesUsing(Path path) {
    return withCommandLineContaining(path).stream()
        .filter(process -> read(process, "cmdline").matches("(?s)[^\0]*/probe\0.*"))
        .toList();
  }

  /** Tells whether the process is alive and not a zombie. The JDK counts a zombie as alive. */
  static boolean isRunning(ProcessHandle process) {
    return process.isAlive() && !read(process, "stat").matches("(?s)|.*\\) [ZX] [^)]*");
  }

  static String describe(ProcessHandle process) {
    return "process "
        + process.pid()
        + " "
        + ViolationException.quote(commandLine(process).strip());
  }

  private static String commandLine(ProcessHandle process) {
    return read(process, "cmdline").replace('\0', ' ');
  }

  private static String read(ProcessHandle process, String file) {
    try {
      return new String(Files.readAllBytes(Path.of("/proc/" + process.pid(), file)), UTF_8);
    } catch (IOException gone) {
      return "";
    }
  }
}
