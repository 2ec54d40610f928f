package aegis.cli.grants;

import aegis.host.config.Tool;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;

/**
 * A grant that a tool lacked.
 *
 * @param target an absolute path, or an endpoint
 * @param danger why the user should think twice before giving it
 */
public record MissingGrant(Key key, String target, Optional<String> danger) {
  /** The flags and config keys that grant something. */
  public enum Key {
    READ,
    WRITE,
    NETWORK;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  public void addTo(Tool.Builder tool) {
    switch (key) {
      case READ -> tool.read(Path.of(target));
      case WRITE -> tool.write(Path.of(target));
      case NETWORK -> tool.network(target);
    }
  }

  /** Returns the flag, quoted for a shell in the current folder. */
  public String asFlag() {
    Path here = Path.of("").toAbsolutePath();
    String value = target;
    if (key != Key.NETWORK && Path.of(target).startsWith(here)) {
      String relative = here.relativize(Path.of(target)).toString();
      value = relative.isEmpty() ? "." : relative.startsWith("-") ? "./" + relative : relative;
    }
    return "--" + key + " " + Quoting.forShell(value);
  }
}
