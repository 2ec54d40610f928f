package aegis.host.config;

import aegis.host.text.Suggestions;
import java.util.Locale;
import java.util.Set;

/** Kinds of processor, by the names that {@code uname -m} gives them. */
final class CpuArchitectures {
  /** The key of the command for every kind that has none of its own. */
  static final String ANY = "default";

  static final Set<String> KNOWN = Set.of("x86_64", "aarch64", "riscv64", "ppc64le", "s390x", ANY);

  private CpuArchitectures() {}

  static String ofHost() {
    return folded(System.getProperty("os.arch"));
  }

  static String folded(String name) {
    String word = name.strip().toLowerCase(Locale.ROOT).replace('-', '_');
    return switch (word) {
      case "amd64", "x64" -> "x86_64";
      case "arm64" -> "aarch64";
      default -> word;
    };
  }

  static String checked(String name) {
    String word = folded(name);
    if (!KNOWN.contains(word)) {
      throw new ConfigException(
          "\"" + name + "\" is no kind of machine. " + Suggestions.advice(word, KNOWN));
    }
    return word;
  }
}
