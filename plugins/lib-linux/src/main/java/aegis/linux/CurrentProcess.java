package aegis.linux;

import java.nio.file.Path;

/** Facts about this process, from {@code /proc}, which is much quicker to read than JNA to load. */
public final class CurrentProcess {
  private static final String STATUS = KernelFiles.readOrEmpty(Path.of("/proc/self/status"));

  private CurrentProcess() {}

  public static long uid() {
    return Long.parseLong(field("Uid").split("\t", -1)[1]);
  }

  public static long gid() {
    return Long.parseLong(field("Gid").split("\t", -1)[1]);
  }

  public static int umask() {
    return field("Umask").isEmpty() ? 022 : Integer.parseInt(field("Umask"), 8);
  }

  /** Tells whether a seccomp filter confines this process, as it does in most containers. */
  public static boolean isFiltered() {
    return field("Seccomp").equals("2");
  }

  /** Returns this machine's architecture as {@code uname -m} spells it. */
  public static String machine() {
    String arch = System.getProperty("os.arch");
    return arch.equals("amd64") ? "x86_64" : arch;
  }

  private static String field(String name) {
    int start = STATUS.indexOf("\n" + name + ":\t");
    return start < 0
        ? ""
        : STATUS.substring(start + name.length() + 3, STATUS.indexOf('\n', start + 1));
  }
}
