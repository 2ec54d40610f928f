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
 * Mends {@code ls} and {@code stat} under an old runsc, such as Debian 12's, by a preloaded
 * library.
 */
final class StatShim {
  private static final String PLACE = "/.stat-shim";
  private static final Pattern OLD = Pattern.compile("\\b20(1\\d|2[0-3])\\d{4}\\b");
  private static final Map<Path, Boolean> NEEDED = new ConcurrentHashMap<>();

  private StatShim() {}

  static void addIfNeeded(RootLayout layout, Path runsc, RungContext context) throws RungException {
    Boolean needed = NEEDED.get(runsc);
    if (needed == null) {
      needed = OLD.matcher(RungPrograms.ask(runsc, "Reinstall it", "--version")).find();
      NEEDED.put(runsc, needed);
    }
    if (needed) {
      layout.show(
          PLACE,
          PackedProgram.of("stat-shim", StatShim.class::getResourceAsStream, context).file());
      layout.write("/etc/ld.so.preload", PLACE + "\n");
    }
  }
}
