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
 * Makes {@code ls} and {@code stat} work under an old runsc, such as Debian 12's, by preloading a
 * library.
 */
final class StatShim {
  private static final String PATH_IN_SANDBOX = "/.stat-shim";
  private static final Pattern OLD_RELEASE = Pattern.compile("\\b20(1\\d|2[0-3])\\d{4}\\b");
  private static final Map<Path, Boolean> NEEDED = new ConcurrentHashMap<>();

  private StatShim() {}

  static void addIfNeeded(RootLayout layout, Path runsc, RungContext context) throws RungException {
    Boolean needed = NEEDED.get(runsc);
    if (needed == null) {
      needed = OLD_RELEASE.matcher(RungPrograms.ask(runsc, "Reinstall it", "--version")).find();
      NEEDED.put(runsc, needed);
    }
    if (needed) {
      layout.show(
          PATH_IN_SANDBOX,
          PackedProgram.of("stat-shim", StatShim.class::getResourceAsStream, context).file());
      layout.write("/etc/ld.so.preload", PATH_IN_SANDBOX + "\n");
    }
  }
}
