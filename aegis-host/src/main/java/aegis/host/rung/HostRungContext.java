package aegis.host.rung;

import aegis.host.environment.SearchPath;
import aegis.host.thread.Timeouts;
import aegis.spi.RungContext;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The {@link RungContext} of one rung under one set of options. */
public final class HostRungContext implements RungContext {
  private final String name;
  private final Map<String, String> options;
  private final RungServices services;
  private final AtomicReference<String> lastMessage = new AtomicReference<>("");
  private volatile long busyUntil = System.nanoTime();

  HostRungContext(String name, Map<String, String> options, RungServices services) {
    this.name = name;
    this.options = options;
    this.services = services;
  }

  RungServices services() {
    return services;
  }

  @Override
  public Optional<String> option(String key) {
    return Optional.ofNullable(options.get(key));
  }

  @Override
  public Path cache() {
    return services.cache();
  }

  @Override
  public Optional<Path> findProgram(String name) {
    if (name.contains("/")) {
      return Optional.of(Path.of(name).toAbsolutePath()).filter(SearchPath::isProgram);
    }
    return SearchPath.ofHost().find(name).stream().findFirst();
  }

  @Override
  public void progress(String message) {
    busyUntil = System.nanoTime() + services.workers().timeouts().toPrepare().toNanos();
    if (!message.isEmpty() && !message.equals(lastMessage.getAndSet(message))) {
      services.progress().accept(message);
    }
  }

  @Override
  public void log(System.Logger.Level level, String message) {
    Logger log = LoggerFactory.getLogger("aegis.rung." + name);
    switch (level) {
      case ERROR, WARNING -> services.notices().throttled("", "rung \"" + name + "\": " + message);
      case INFO -> log.info("{}", message);
      case DEBUG -> log.debug("{}", message);
      case TRACE, ALL -> log.trace("{}", message);
      case OFF -> {}
    }
  }

  @Override
  public Duration patience(Duration normal) {
    return normal.multipliedBy(Timeouts.factor());
  }

  /**
   * Returns how much more time the rung has because of its last progress report. It may be
   * negative.
   */
  public Duration extension() {
    return Duration.ofNanos(busyUntil - System.nanoTime());
  }
}
