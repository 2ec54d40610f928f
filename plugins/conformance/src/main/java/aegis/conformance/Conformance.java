package aegis.conformance;

import static java.util.Objects.requireNonNull;

import aegis.conformance.cases.AllCases;
import aegis.conformance.harness.KitHost;
import aegis.conformance.harness.RungUnderTest;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The conformance kit for one installed rung. Its checks run real tools on the rung, through a host
 * that the kit starts, and use only files, sockets and processes that the kit sets up.
 *
 * <pre>{@code
 * try (Conformance kit = Conformance.of(Path.of("plugins"), "bubblewrap")) {
 *   for (Check check : kit.checks()) {
 *     System.out.println(check.name() + ": " + check.run());
 *   }
 * }
 * }</pre>
 */
public final class Conformance implements AutoCloseable {
  private static final int DEFAULT_CALLS = 48;

  private final Path plugins;
  private final String rung;
  private final Map<String, String> options = new TreeMap<>();
  private String image = "";
  private Optional<Path> probe = Optional.empty();
  private int calls = DEFAULT_CALLS;
  private @Nullable KitHost kitHost;
  private boolean closed;

  private Conformance(Path plugins, String rung) {
    this.plugins = plugins.toAbsolutePath();
    this.rung = rung.strip().toLowerCase(Locale.ROOT);
  }

  /** Returns the kit for a rung in a folder of plugin jars. {@link #checks} loads them. */
  public static Conformance of(Path pluginFolder, String rung) {
    return new Conformance(pluginFolder, rung);
  }

  /**
   * Sets one of the rung's options, and returns this kit.
   *
   * @throws IllegalStateException after {@link #checks}
   */
  public synchronized Conformance withOption(String key, String value) {
    requireUnused();
    options.put(requireNonNull(key), requireNonNull(value));
    return this;
  }

  /**
   * Runs the kit's own tool in this image, in every check, and returns this kit. The tool is
   * static, so the image may be empty.
   *
   * @throws IllegalStateException after {@link #checks}
   */
  public synchronized Conformance withImage(String reference) {
    requireUnused();
    image = requireNonNull(reference);
    return this;
  }

  /**
   * Runs this build of the kit's test program on the rung, and returns this kit. A rung with a
   * {@linkplain aegis.spi.RungDescriptor#programFormat program format} needs one. The controls,
   * which run outside the sandbox, still use the kit's own native build. The manual's page {@code
   * test-program.md} describes what the program must do.
   *
   * @throws IllegalStateException after {@link #checks}
   */
  public synchronized Conformance withProbe(Path file) {
    requireUnused();
    probe = Optional.of(file.toAbsolutePath());
    return this;
  }

  /**
   * Sets how many calls the stress check makes, in place of 48, and returns this kit.
   *
   * @throws IllegalArgumentException unless the count is positive
   * @throws IllegalStateException after {@link #checks}
   */
  public synchronized Conformance withCalls(int count) {
    requireUnused();
    if (count < 1) {
      throw new IllegalArgumentException("the number of calls must be more than zero: " + count);
    }
    calls = count;
    return this;
  }

  private void requireUnused() {
    if (kitHost != null) {
      throw new IllegalStateException("the rung is loaded already. Set this before checks()");
    }
  }

  /**
   * Loads and probes the rung, and returns its checks, group by group. Each can run alone, in any
   * order, until the kit is closed.
   *
   * @throws aegis.host.config.ConfigException if the rung is missing or unusable, or has no such
   *     option, or if the test program is missing or does not work on it
   */
  public synchronized List<Check> checks() {
    if (closed) {
      throw new IllegalStateException("the kit is closed. Make another");
    }
    if (kitHost == null) {
      kitHost = KitHost.create(new RungUnderTest(plugins, rung, image, Map.copyOf(options)), probe);
    }
    KitHost loaded = kitHost;
    return AllCases.of(loaded.features(), calls).entrySet().stream()
        .flatMap(
            group -> group.getValue().stream().map(one -> new Check(group.getKey(), one, loaded)))
        .toList();
  }

  /** Stops the kit's host, and removes all its files. */
  @Override
  public synchronized void close() {
    if (kitHost != null && !closed) {
      kitHost.close();
    }
    closed = true;
  }
}
