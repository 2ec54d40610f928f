package aegis.rung.firecracker;

import java.util.Comparator;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The version of a release of Firecracker, which its jailer shares. */
record FirecrackerVersion(int major, int minor, int patch)
    implements Comparable<FirecrackerVersion> {
  private static final String NUMBERS = "v(\\d{1,6})\\.(\\d{1,6})\\.(\\d{1,6})";
  private static final Pattern OUTPUT =
      Pattern.compile("(?m)^(?:Firecracker|Jailer) " + NUMBERS + "\\b");
  private static final Pattern FILE_NAME =
      Pattern.compile("^firecracker-" + NUMBERS + "-x86_64\\z");
  private static final Comparator<FirecrackerVersion> ORDER =
      Comparator.comparingInt(FirecrackerVersion::major)
          .thenComparingInt(FirecrackerVersion::minor)
          .thenComparingInt(FirecrackerVersion::patch);

  /** Reads what either program prints for {@code --version}. */
  static Optional<FirecrackerVersion> ofOutput(String output) {
    return parse(OUTPUT.matcher(output));
  }

  /** Reads the name that Firecracker has in a release archive. */
  static Optional<FirecrackerVersion> ofFileName(String name) {
    return parse(FILE_NAME.matcher(name));
  }

  private static Optional<FirecrackerVersion> parse(Matcher matcher) {
    return matcher.find()
        ? Optional.of(
            new FirecrackerVersion(
                Integer.parseInt(matcher.group(1)),
                Integer.parseInt(matcher.group(2)),
                Integer.parseInt(matcher.group(3))))
        : Optional.empty();
  }

  /** Returns the name that a program has in the archive of this release. */
  String fileName(String program) {
    return program + "-v" + this + "-x86_64";
  }

  @Override
  public int compareTo(FirecrackerVersion other) {
    return ORDER.compare(this, other);
  }

  @Override
  public String toString() {
    return major + "." + minor + "." + patch;
  }
}
