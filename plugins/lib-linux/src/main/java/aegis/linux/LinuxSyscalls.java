package aegis.linux;

import com.sun.jna.Function;
import com.sun.jna.LastErrorException;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** The system calls that Java lacks. JNA loads slowly, so a plain launch never uses this class. */
public final class LinuxSyscalls {
  private static final long SYS_LANDLOCK_CREATE_RULESET = 444; // Linux 5.13, on every machine
  private static final long LANDLOCK_CREATE_RULESET_VERSION = 1;
  private static final int MFD_CLOEXEC = 1;
  private static final int MFD_ALLOW_SEALING = 2;
  private static final int F_ADD_SEALS = 1033;
  private static final int F_SEAL_SEAL_SHRINK_GROW_WRITE = 0xF;
  private static final int EOPNOTSUPP = 95;

  /** Stands for a kernel that has Landlock but was booted without it. */
  public static final int LANDLOCK_DISABLED = -1;

  private LinuxSyscalls() {}

  /**
   * Calls a function of the C library.
   *
   * @throws LastErrorException if it fails
   */
  static int call(String name, Object... arguments) {
    return NativeLibrary.getInstance(Platform.C_LIBRARY_NAME)
        .getFunction(name, Function.THROW_LAST_ERROR)
        .invokeInt(arguments);
  }

  /** From Java 24 on, loading JNA prints a warning unless the application has allowed it. */
  static boolean isNativeAccessAllowed() {
    try {
      return Runtime.version().feature() < 24
          || (Boolean)
              Module.class.getMethod("isNativeAccessEnabled").invoke(Function.class.getModule());
    } catch (ReflectiveOperationException e) {
      return false;
    }
  }

  /** Returns Landlock's version, 0 if the call is missing or filtered, or LANDLOCK_DISABLED. */
  public static int landlockAbi() {
    try {
      return call("syscall", SYS_LANDLOCK_CREATE_RULESET, 0L, 0L, LANDLOCK_CREATE_RULESET_VERSION);
    } catch (LastErrorException e) {
      return e.getErrorCode() == EOPNOTSUPP ? LANDLOCK_DISABLED : 0;
    }
  }

  /** Puts a program into sealed memory, and returns a path that runs it while this JVM lives. */
  public static Path programInMemory(String name, byte[] content) throws IOException {
    try {
      int fd = call("memfd_create", name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
      Path path = Path.of("/proc/" + ProcessHandle.current().pid() + "/fd/" + fd);
      Files.write(path, content, StandardOpenOption.WRITE);
      call("fcntl", fd, F_ADD_SEALS, F_SEAL_SEAL_SHRINK_GROW_WRITE);
      return path;
    } catch (LastErrorException | LinkageError e) {
      throw new IOException("cannot hold a program in memory: " + e.getMessage(), e);
    }
  }
}
