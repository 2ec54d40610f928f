package aegis.spring;

import aegis.host.Aegis;
import aegis.host.config.ConfigException;
import aegis.tools.ConfiguredTools;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.boot.convert.DurationUnit;

/**
 * The starter's properties. Paths are strings, since Spring would look for a {@link Path} on the
 * class path too.
 *
 * @param enabled Whether to set up Aegis at all.
 * @param toolsEnabled Whether to offer the tools of a config. If false, only the host is set up.
 * @param config The file that defines the tools. A relative path starts at the working directory.
 * @param state The folder for the audit log, pins, workspaces and caches. By default, the one that
 *     the aegis command uses.
 * @param plugins A folder of rung jars, in place of the rungs among the application's dependencies.
 * @param protect Paths that no tool may change even inside a write grant, such as the application's
 *     jar.
 * @param concurrency The most calls that run at once. Others wait in a queue.
 * @param maxWarm The most sandboxes to keep ready, for all tools together.
 * @param idleTime After how long the servers of an unused conversation are stopped. A plain number
 *     means seconds.
 * @param maxActive How many conversations keep their servers between calls.
 */
@ConfigurationProperties(prefix = AegisProperties.PREFIX, ignoreUnknownFields = false)
record AegisProperties(
    @DefaultValue("true") boolean enabled,
    @DefaultValue("true") boolean toolsEnabled,
    @DefaultValue("aegis.yaml") String config,
    @Nullable String state,
    @Nullable String plugins,
    @DefaultValue List<String> protect,
    @DefaultValue("64") int concurrency,
    @DefaultValue("32") int maxWarm,
    @DefaultValue("30m") @DurationUnit(ChronoUnit.SECONDS) Duration idleTime,
    @DefaultValue("128") int maxActive) {
  static final String PREFIX = "aegis";

  void applyTo(Aegis.Builder host) {
    if (state != null && !state.isBlank()) {
      apply("state", state, text -> host.state(path(text)));
    }
    if (plugins != null && !plugins.isBlank()) {
      apply("plugins", plugins, text -> host.plugins(existing(text)));
    }
    protect.forEach(each -> apply("protect", each, text -> host.protect(existing(text))));
    apply("concurrency", concurrency, host::concurrency);
    apply("max-warm", maxWarm, host::maxWarm);
  }

  ConfiguredTools.Builder tools() {
    ConfiguredTools.Builder tools =
        apply("config", config, text -> ConfiguredTools.builder(configFile(text)));
    apply("idle-time", idleTime, tools::idleTime);
    apply("max-active", maxActive, tools::maxActive);
    return tools;
  }

  private static Path configFile(String text) {
    Path file = path(text);
    if (!Files.isRegularFile(file)) {
      throw new ConfigException(
          "there is no config at %s. Create it, as with tools: {count: {command: [wc, -w]}}, or name another file in aegis.config. For a host without tools, set aegis.tools-enabled=false"
              .formatted(file.toAbsolutePath()));
    }
    return file;
  }

  private static Path existing(String text) {
    Path path = path(text);
    if (Files.notExists(path)) {
      throw new IllegalArgumentException(
          path.toAbsolutePath() + " does not exist. Create it, or correct the path");
    }
    return path;
  }

  /** A properties file keeps the spaces at the end of a line, where nobody sees them. */
  private static Path path(String text) {
    if (text.startsWith("classpath:")) {
      throw new IllegalArgumentException(
          "tools are granted real files, so this cannot be on the class path. Give a path");
    }
    return Path.of(text.strip().replaceFirst("^file:", ""));
  }

  /** Spring reports this exception with the property's name, and the file and line that set it. */
  private static <V, R> R apply(String name, V value, Function<V, R> setter) {
    try {
      return setter.apply(value);
    } catch (IllegalArgumentException e) {
      throw new InvalidConfigurationPropertyValueException(
          PREFIX + "." + name, value, e.getMessage());
    }
  }
}
