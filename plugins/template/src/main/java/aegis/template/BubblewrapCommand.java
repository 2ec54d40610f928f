package aegis.template;

import aegis.spi.FileGrant;
import aegis.spi.Launch;
import aegis.spi.ProgramException;
import aegis.spi.RungException;
import aegis.spi.SandboxSpec;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/** Builds the bubblewrap command line for a spec and a launch. */
record BubblewrapCommand(Path bwrap, Path filter, SandboxSpec spec) {
  private static final String SCRATCH_BYTES = Long.toString(256L << 20);

  /** Java can pass a child only the three standard descriptors, so a shell opens the filter. */
  private static final String OPEN_FILTER = "exec \"$@\" 3<\"$0\"";

  /**
   * The sandbox's first process. When it ends, the kernel kills all the others. It prints a line
   * once the sandbox is ready, and starts the tool only if the host replies. So no tool starts if
   * the host died before bubblewrap began to watch it. The shell's own messages are kept out of the
   * tool's stderr.
   */
  private static final String INIT =
      "echo; read -r go || exit; exec 3>&2 2>/dev/null; (exec \"$@\" 2>&3 3>&-); exit $?";

  /** Root owns the devices that bubblewrap binds, and needs no capability to change their modes. */
  private static final List<String> REMOUNT_DEV_READ_ONLY =
      List.of(
          "/usr/bin/unshare",
          "--mount",
          "/bin/sh",
          "-c",
          "/bin/mount -n -o remount,bind,ro /dev && exec \"$@\"",
          "sh");

  ProcessBuilder toProcessBuilder(Launch launch) throws IOException, RungException {
    if (launch.command().get(0).contains("=")) {
      throw ProgramException.notExecutable(
          "env would take the program for a variable", "Leave = out of its path");
    }
    List<String> arguments = new ArrayList<>();
    if (Files.getAttribute(Path.of("/proc/self"), "unix:uid").equals(0)) {
      arguments.addAll(REMOUNT_DEV_READ_ONLY);
    }
    add(arguments, "/bin/sh", "-c", OPEN_FILTER, filter.toString(), bwrap.toString());
    add(arguments, "--unshare-user", "--disable-userns", "--cap-drop", "ALL", "--seccomp", "3");
    add(
        arguments,
        "--unshare-pid",
        "--unshare-net",
        "--unshare-ipc",
        "--unshare-uts",
        "--unshare-cgroup");
    add(arguments, "--as-pid-1", "--new-session", "--die-with-parent");
    addFiles(arguments);

    // Every user can read a command line, and LD_PRELOAD would act on bubblewrap itself. So each
    // variable is passed as the value of V0, V1 and so on, which env unpacks as the last step.
    ProcessBuilder builder = new ProcessBuilder().directory(new File("/"));
    Map<String, String> carriers = builder.environment();
    carriers.clear();
    StringBuilder unpack = new StringBuilder("-i --");
    launch
        .environment()
        .forEach(
            (name, value) -> {
              String carrier = "V" + carriers.size();
              carriers.put(carrier, name + "=" + value);
              unpack.append(" ${").append(carrier).append('}');
            });
    add(arguments, "--", "/bin/sh", "-c", INIT, "sh", "/usr/bin/env", "-S", unpack.toString());
    arguments.addAll(launch.command());
    return builder.command(arguments);
  }

  /**
   * The order matters: a later mount covers an earlier one, and the read-only remounts come last.
   */
  private void addFiles(List<String> arguments) {
    add(arguments, "--proc", "/proc", "--dev", "/dev");
    for (String scratch : List.of("/tmp", "/dev/shm", spec.home())) {
      add(arguments, "--size", SCRATCH_BYTES, "--tmpfs", scratch);
    }
    List<String> readOnly = new ArrayList<>(List.of("/", "/proc", "/dev"));
    String directory = spec.workingDirectory();
    boolean alreadyMounted =
        List.of("/", "/tmp").contains(directory)
            || spec.files().stream().anyMatch(file -> Path.of(directory).startsWith(file.path()));
    if (!alreadyMounted) {
      // As a plain folder under /tmp, it would accept writes and then lose them.
      add(arguments, "--tmpfs", directory);
      readOnly.add(directory);
    }
    for (FileGrant file : spec.files()) {
      add(arguments, file.isWritable() ? "--bind" : "--ro-bind", file.path(), file.path());
    }
    spec.links().forEach((link, target) -> add(arguments, "--symlink", target, link));
    readOnly.forEach(folder -> add(arguments, "--remount-ro", folder));
    add(arguments, "--chdir", directory);
  }

  private static void add(List<String> arguments, String... more) {
    Collections.addAll(arguments, more);
  }
}
