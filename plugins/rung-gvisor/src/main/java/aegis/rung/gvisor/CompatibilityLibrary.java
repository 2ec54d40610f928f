package aegis.rung.gvisor;

import aegis.init.PackedProgram;
import aegis.init.RootLayout;
import aegis.linux.KernelFiles;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import aegis.spi.SandboxSpec;
import java.nio.file.Path;

/**
 * Preloads a library under a runsc from before 2025, such as Debian 12's and 13's. It makes {@code
 * ls}, {@code stat}, {@code /dev/tty} and the end of a pty work for dynamically linked programs.
 */
final class CompatibilityLibrary {
  private static final String PATH_IN_SANDBOX = "/.compatibility";

  /** Release 2.34 of glibc took dlsym into libc, and renamed its file from libc-2.N.so. */
  private static final boolean HOST_LIBC_HAS_DLSYM =
      KernelFiles.readOrEmpty(Path.of("/proc/self/maps")).contains("/libc.so.6\n");

  private CompatibilityLibrary() {}

  static void add(RootLayout layout, SandboxSpec spec, RungContext context) throws RungException {
    layout.show(
        PATH_IN_SANDBOX,
        PackedProgram.of("compatibility", CompatibilityLibrary.class::getResourceAsStream, context)
            .file());
    // Each library slows the start of every program, so libdl is loaded only where it may be
    // needed.
    boolean needsLibdl = spec.imageRoot().isPresent() || !HOST_LIBC_HAS_DLSYM;
    layout.write("/etc/ld.so.preload", PATH_IN_SANDBOX + (needsLibdl ? " libdl.so.2\n" : "\n"));
  }
}
