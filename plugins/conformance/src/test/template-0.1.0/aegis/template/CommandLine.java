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

/** Turns a spec and a launch into the one process to start. */
record CommandLine(Path bwrap, Path filter, SandboxSpec spec) {
  private static final String SCRATCH_BYTES = Long.toString(256L << 20);

  /** Java cannot hand a child a fourth descriptor, so a shell opens the filter. */
  private static final String OPEN_FILTER = "exec \"$@\" 3<\"$0\"";

  /**
   * The sandbox's first process: when it ends, the kernel kills all the others. It says that the
   * sandbox stands, and starts the tool only if the host answers, so a host that died before
   * bubblewrap began to watch it starts nothing. Its own remarks stay out of the tool's stderr.
   */
  private static final String INIT =
      "echo; read -r go || exit; exec 3>&2 2>/dev/null; (exec \"$@\" 2>&3 3>&-); exit $?";

  /** Root owns the devices that bubblewrap binds, and needs no capability to change their modes. */
  private static final List<String> SEAL_DEVICES =
      List.of(
          "/usr/bin/unshare",
          "--mount",
          "/bin/sh",
          "-c",
          "/bin/mount -n -o remount,bind,ro /dev && exec \"$@\"",
          "sh");

  ProcessBuilder toStart(Launch launch) throws IOException, RungException {
    if (launch.command().get(0).contains("=")) {
      throw ProgramException.notExecutable(
          "env would take the program for a variable", "Leave = out of its path");
    }
    List<String> words = new ArrayList<>();
    if (Files.getAttribute(Path.of("/proc/self"), "unix:uid").equals(0)) {
      words.addAll(SEAL_DEVICES);
    }
    add(words, "/bin/sh", "-c", OPEN_FILTER, filter.toString(), bwrap.toString());
    add(words, "--unshare-user", "--disable-userns", "--cap-drop", "ALL", "--seccomp", "3");
    add(
        words,
        "--unshare-pid",
        "--unshare-net",
        "--unshare-ipc",
        "--unshare-uts",
        "--unshare-cgroup");
    add(words, "--as-pid-1", "--new-session", "--die-with-parent");
    addFiles(words);

    // Every user can read a command line, and LD_PRELOAD would act on bubblewrap itself. So each
    // variable travels as the value of a harmless one, which env unpacks as the last step.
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
    add(words, "--", "/bin/sh", "-c", INIT, "sh", "/usr/bin/env", "-S", unpack.toString());
    words.addAll(launch.command());
    return builder.command(words);
  }

  /** The order matters: a later mount covers an earlier one, and sealing comes last. */
  private void addFiles(List<String> words) {
    add(words, "--proc", "/proc", "--dev", "/dev");
    for (String scratch : List.of("/tmp", "/dev/shm", spec.home())) {
      add(words, "--size", SCRATCH_BYTES, "--tmpfs", scratch);
    }
    List<String> sealed = new ArrayList<>(List.of("/", "/proc", "/dev"));
    String directory = spec.workingDirectory();
    boolean shown =
        List.of("/", "/tmp").contains(directory)
            || spec.files().stream().anyMatch(file -> Path.of(directory).startsWith(file.path()));
    if (!shown) {
      // As a plain folder under /tmp, it would take writes and then lose them.
      add(words, "--tmpfs", directory);
      sealed.add(directory);
    }
    for (FileGrant file : spec.files()) {
      add(words, file.isWritable() ? "--bind" : "--ro-bind", file.path(), file.path());
    }
    spec.links().forEach((link, target) -> add(words, "--symlink", target, link));
    sealed.forEach(folder -> add(words, "--remount-ro", folder));
    add(words, "--chdir", directory);
  }

  private static void add(List<String> words, String... more) {
    Collections.addAll(words, more);
  }
}
