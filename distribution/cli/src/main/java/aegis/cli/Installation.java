package aegis.cli;

import aegis.daemon.control.RevokedTools;
import aegis.host.Aegis;
import aegis.host.Notice;
import aegis.host.config.ConfigException;
import aegis.mcp.Gateway;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** The distribution that this command runs from. {@code bin/aegis} passes its folder. */
final class Installation {
  static final String CONFIG = "aegis.yaml";

  private static final AtomicReference<@Nullable FutureTask<Aegis>> PRELOADED =
      new AtomicReference<>();

  private Installation() {}

  static Optional<String> variable(String name) {
    return Optional.ofNullable(System.getenv(name)).filter(value -> !value.isEmpty());
  }

  static Path home() {
    String home = System.getProperty("aegis.home");
    if (home == null) {
      throw new ConfigException("the distribution's folder is unknown. Start Aegis with bin/aegis");
    }
    return Path.of(home);
  }

  static Path plugins() {
    return variable("AEGIS_PLUGINS").map(Path::of).orElseGet(() -> home().resolve("plugins"));
  }

  /** Returns a host whose tools can change neither the distribution nor the default config file. */
  static Aegis host() {
    FutureTask<Aegis> preloaded = PRELOADED.getAndSet(null);
    try {
      return preloaded == null ? newHost() : preloaded.get();
    } catch (ExecutionException e) {
      // Loading again throws the original exception on this thread, with no wrapper.
      return newHost();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new ConfigException("interrupted while loading the plugins", e);
    }
  }

  /** Begins to load, on another thread, the host that {@link #host} will return next. */
  static void preloadHost() {
    FutureTask<Aegis> task = new FutureTask<>(Installation::newHost);
    PRELOADED.set(task);
    Thread thread =
        new Thread(
            () -> {
              task.run();
              preloadDigest();
            },
            "aegis-load");
    thread.setDaemon(true);
    thread.start();
  }

  /** The first audit record would otherwise wait for the JDK to load its providers. */
  private static void preloadDigest() {
    try {
      MessageDigest.getInstance("SHA-256").digest();
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every JVM has SHA-256", e);
    }
  }

  private static Aegis newHost() {
    Logging.configure();
    return builder().maxWarm(0).notices(Installation::sayUnlessAboutCall).build();
  }

  /** As {@link #host}, for a command that must know of remote servers. */
  static Aegis gatewayHost() {
    return builder()
        .rung(Gateway.remoteRung())
        .maxWarm(0)
        .notices(Installation::sayUnlessAboutCall)
        .build();
  }

  /** Drops notices about a call, because the command itself reports its refusal or failure. */
  private static void sayUnlessAboutCall(Notice notice) {
    if (notice.tool().isEmpty()) {
      Subcommand.say(notice.text());
    }
  }

  /** Returns the builder behind {@link #host}, for a command that must protect more paths. */
  static Aegis.Builder builder() {
    Aegis.Builder builder = Aegis.builder();
    // The gateway enforces a tool's policy, and every other command is the operator's own.
    return builder
        .veto(new RevokedTools(builder.state())::reason)
        .progress(Subcommand::say)
        .plugins(plugins())
        .protect(home())
        .protect(Path.of(CONFIG));
  }

  static String noRungs() {
    return "no rung is installed. Put a rung's jar in " + plugins();
  }
}
