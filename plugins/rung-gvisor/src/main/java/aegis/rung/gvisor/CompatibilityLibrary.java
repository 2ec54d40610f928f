package aegis.rung.gvisor;

import aegis.init.PackedProgram;
import aegis.init.RootLayout;
import aegis.init.RungPrograms;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/**
 * Preloads a library under a runsc from before 2025, such as Debian 12's and 13's. It makes {@code
 * ls}, {@code stat}, {@code /dev/tty} and the end of a pty work for dynamically linked programs.
 */
final class CompatibilityLibrary {
  private static final String PATH_IN_SANDBOX = "/.compatibility";
  private static final Pattern OLD_RELEASE = Pattern.compile("\\b20(1\\d|2[0-4])\\d{4}\\b");
  private static final Map<Path, Boolean> NEEDED = new ConcurrentHashMap<>();

  private CompatibilityLibrary() {}

  static void addIfNeeded(RootLayout layout, Path runsc, RungContext context) throws RungException {
    Boolean needed = NEEDED.get(runsc);
    if (needed == null) {
      needed = OLD_RELEASE.matcher(RungPrograms.ask(runsc, "Reinstall it", "--version")).find();
      NEEDED.put(runsc, needed);
    }
    if (needed) {
      layout.show(
          PATH_IN_SANDBOX,
          PackedProgram.of(
                  "compatibility", CompatibilityLibrary.class::getResourceAsStream, context)
              .file());
      layout.write("/etc/ld.so.preload", PATH_IN_SANDBOX + "\n");
    }
  }
}
