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

/** What the host lends a rung under one set of options. */
public final class HostRungContext implements RungContext {
  private final String name;
  private final Map<String, String> options;
  private final RungServices loan;
  private final AtomicReference<String> lastWords = new AtomicReference<>("");
  private volatile long busyUntil = System.nanoTime();

  HostRungContext(String name, Map<String, String> options, RungServices loan) {
    this.name = name;
    this.options = options;
    this.loan = loan;
  }

  RungServices loan() {
    return loan;
  }

  @Override
  public Optional<String> option(String key) {
    return Optional.ofNullable(options.get(key));
  }

  @Override
  public Path cache() {
    return loan.cache();
  }

  @Override
  public Optional<Path> findProgram(String name) {
    if (name.contains("/")) {
      return Optional.of(Path.of(name).toAbsolutePath()).filter(SearchPath::isProgram);
    }
    return SearchPath.ofHost().find(name).stream().findFirst();
  }

  @Override
  public void progress(String words) {
    busyUntil = System.nanoTime() + loan.workers().timeouts().toPrepare().toNanos();
    if (!words.isEmpty() && !words.equals(lastWords.getAndSet(words))) {
      loan.progress().accept(words);
    }
  }

  @Override
  public void log(System.Logger.Level level, String message) {
    Logger log = LoggerFactory.getLogger("aegis.rung." + name);
    switch (level) {
      case ERROR, WARNING -> loan.notices().throttled("", "rung \"" + name + "\": " + message);
      case INFO -> log.info("{}", message);
      case DEBUG -> log.debug("{}", message);
      case TRACE, ALL -> log.trace("{}", message);
      case OFF -> {}
    }
  }

  @Override
  public Duration patience(Duration usual) {
    return usual.multipliedBy(Timeouts.factor());
  }

  /**
   * Returns how much longer the rung's last sign of progress entitles it to. It may be negative.
   */
  public Duration extension() {
    return Duration.ofNanos(busyUntil - System.nanoTime());
  }
}
