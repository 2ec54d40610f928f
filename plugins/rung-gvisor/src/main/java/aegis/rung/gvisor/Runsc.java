package aegis.rung.gvisor;

import aegis.init.RungPrograms;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import aegis.toolkit.RungToolkit;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An installed runsc.
 *
 * @param release its date, as in 20221219. A build that gives no date counts as the newest.
 */
record Runsc(Path path, int release) {
  private static final Pattern DATE = Pattern.compile("\\b20\\d{6}\\b");

  /** From about here on, the systrap platform and direct access to files are the defaults. */
  private static final int FIRST_FAST_RELEASE = 20230701;

  private static final int FIRST_COMPATIBLE_RELEASE = 20250101;

  private static final Map<Path, Runsc> KNOWN = new ConcurrentHashMap<>();
  private static final Map<Path, Boolean> HAS_DIRECT_FS = new ConcurrentHashMap<>();

  static Runsc find(RungContext context) throws RungException {
    Path path = RungToolkit.findProgram(context, "runsc", "runsc", "runsc");
    Runsc known = KNOWN.get(path);
    if (known == null) {
      known = of(path, RungPrograms.ask(path, "Reinstall it", "--version"));
      KNOWN.put(path, known);
    }
    return known;
  }

  /** Takes what {@code runsc --version} prints. */
  static Runsc of(Path path, String version) {
    Matcher date = DATE.matcher(version);
    return new Runsc(path, date.find() ? Integer.parseInt(date.group()) : Integer.MAX_VALUE);
  }

  boolean needsCompatibilityLibrary() {
    return release < FIRST_COMPATIBLE_RELEASE;
  }

  /** Tells whether gVisor's kernel can use the host's files itself, without its file server. */
  boolean hasDirectFs() throws RungException {
    Boolean known = HAS_DIRECT_FS.get(path);
    if (known == null) {
      known = RungPrograms.ask(path, "Reinstall it", "flags").contains("-directfs");
      HAS_DIRECT_FS.put(path, known);
    }
    return known;
  }

  /** Returns advice for the operator, if a newer release is much faster. */
  Optional<String> slowness() {
    return release >= FIRST_FAST_RELEASE
        ? Optional.empty()
        : Optional.of(
            "this runsc is release "
                + release
                + ". One from 2024 or later, such as Debian 13's, is up to three times as fast"
                + " with many files. Install one (https://gvisor.dev/docs/user_guide/install/),"
                + " or name it in the option \"runsc\"");
  }
}
