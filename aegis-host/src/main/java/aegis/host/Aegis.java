package aegis.host;

import static java.util.Objects.requireNonNull;

import aegis.api.Grant;
import aegis.api.Outcome;
import aegis.api.mint.MintedOutcome;
import aegis.host.admission.ConversationState;
import aegis.host.audit.AuditWriter;
import aegis.host.call.HostServices;
import aegis.host.capability.Membrane;
import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import aegis.host.environment.EnvironmentSettings;
import aegis.host.environment.StateFolder;
import aegis.host.environment.SystemAccess;
import aegis.host.notice.Notices;
import aegis.host.outcome.CallDetails;
import aegis.host.plugin.ApiVersion;
import aegis.host.plugin.LoadedRung;
import aegis.host.pool.PoolBudget;
import aegis.host.resolve.ToolResolver;
import aegis.host.rung.RungServices;
import aegis.host.thread.Timeouts;
import aegis.host.thread.Workers;
import aegis.spi.ImageStore;
import aegis.spi.Rung;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * A host: it finds rungs, and grants tools as capabilities. It is the operator's object, so never
 * hand it to an agent. It is safe for concurrent use.
 *
 * <pre>{@code
 * try (Aegis aegis = Aegis.builder().plugins(Path.of("plugins")).build()) {
 *   Capability count = aegis.grant(Tool.builder("count").command("wc", "-w").build()).capability();
 *   String words = count.invoke(Request.of("one two three")).stdoutText();
 * }
 * }</pre>
 */
public final class Aegis implements AutoCloseable {
  private static final int DEFAULT_CONCURRENCY = 64;

  private final HostServices services;
  private final Membrane membrane;
  private final InstalledPlugins plugins;
  private final StateFolder state;
  private final Conversation byDefault;

  private Aegis(Builder builder) {
    state = StateFolder.open(builder.state);
    int concurrency =
        builder.concurrency > 0
            ? builder.concurrency
            : EnvironmentSettings.number("AEGIS_CONCURRENCY", DEFAULT_CONCURRENCY);
    Duration auditTimeout = builder.auditTimeout.multipliedBy(Timeouts.factor());
    Workers workers = builder.workers.apply(builder.timeouts.times(Timeouts.factor()));
    Consumer<Notice> listener = builder.notices;
    Notices notices = new Notices(workers, (tool, text) -> listener.accept(new Notice(tool, text)));
    AuditWriter audit =
        new AuditWriter(state.audit(), builder.rotation, auditTimeout, workers, notices);
    services = new HostServices(workers, audit, notices, builder.outside, concurrency);
    membrane = new Membrane(services, new PoolBudget(builder.reserve, workers), builder.veto);
    plugins =
        new InstalledPlugins(
            new InstalledPlugins.Sources(
                Stream.ofNullable(builder.plugins).map(Path::toAbsolutePath).toList(),
                builder.rungs.stream().map(rung -> LoadedRung.of(rung, List.of())).toList(),
                state,
                builder.imageStore(),
                List.copyOf(builder.protectedPaths),
                List.copyOf(builder.credentials),
                builder.outside),
            new RungServices(state.cache(), workers, builder.progress, notices),
            membrane);
    byDefault = newConversation("default");
  }

  /**
   * Starts a host whose folders are those that the environment names. With no plugin folder and no
   * {@link Builder#rung}, its rungs are those among the application's dependencies.
   */
  public static Builder builder() {
    return new Builder();
  }

  /** Returns the version of Aegis, such as {@code 1.2.3}. */
  public static String version() {
    return ApiVersion.current();
  }

  /**
   * Binds a tool to its rung and its files, and returns the right to run it. Links among the grants
   * are followed now, once. The capability belongs to the default {@link #conversation()}.
   *
   * @throws ConfigException unless the tool can run here exactly as it asks
   */
  public Grant grant(Tool tool) {
    return byDefault.grant(tool);
  }

  /**
   * Binds a tool as a host in another process would, which has this working directory and these
   * variables. The directory anchors the relative paths of {@link Builder#protect}. The variables
   * supply {@code PATH}, secrets, and those that the tool copies. {@code HOME}, proxies and all
   * that a rung reads are still this process's.
   *
   * @throws ConfigException unless the tool can run here exactly as it asks
   */
  public BoundTool bind(Tool tool, Path directory, Map<String, String> variables) {
    return new BoundTool(plugins, membrane, tool, directory, variables);
  }

  /** Returns the conversation that the capabilities from {@link #grant} share. */
  public Conversation conversation() {
    return byDefault;
  }

  /**
   * Starts a conversation that holds nothing. The name is for the audit log, so put no secret in
   * it.
   */
  public Conversation newConversation(String name) {
    return newConversation(name, "");
  }

  /** As {@link #newConversation(String)}. Each of its audit records names this user too. */
  public Conversation newConversation(String name, String user) {
    return new Conversation(
        new ConversationState(requireNonNull(name), requireNonNull(user)),
        membrane.newConversationNode(),
        plugins,
        membrane);
  }

  /**
   * Severs every capability for the tools of this name, and kills their calls, without waiting. A
   * {@link Toolbox} binds such a tool anew, unless {@link Builder#veto} refuses it.
   */
  public void revoke(String tool) {
    services.workers().executeEventually(membrane.revoke(requireNonNull(tool))::await);
  }

  /**
   * Reads a config and binds its tools. One that cannot run here is among the {@link
   * Toolbox#problems}.
   *
   * @throws ConfigException if the file is malformed
   */
  public Toolbox load(Path config) {
    Toolbox toolbox = new Toolbox(plugins, membrane, config);
    try {
      toolbox.load();
    } catch (ConfigException e) {
      toolbox.close();
      throw e;
    }
    return toolbox;
  }

  /**
   * Tells the operator of a refusal or failure in a module that is built on this host. It goes to
   * {@link Builder#notices} as one line, under the same limits as the host's own, and never waits.
   */
  public void notice(String text) {
    services.notices().throttled("", requireNonNull(text));
  }

  /** Returns the audit log, to read or to check. */
  public AuditLog audit() {
    return new AuditLog(services.audit());
  }

  /**
   * Returns the store of container images, which is closed with the host.
   *
   * @throws ConfigException if the plugin {@code aegis-images} is missing, or the store is unusable
   */
  public ImageStore images() {
    return plugins.images().orElseThrow(() -> new ConfigException(ToolResolver.NO_IMAGE_STORE));
  }

  /** Returns the state folder, which exists and which no tool can write to. */
  public Path state() {
    return state.root();
  }

  /** Returns the real path of this user's cache in the state folder. Programs may run from it. */
  public Path cache() {
    return state.cache();
  }

  /**
   * Returns the real path of a folder in the state folder that is hidden from tools, whatever they
   * are granted. While it holds a folder, a tool is refused if its rung cannot hide it.
   */
  public Path privateFolder() {
    return state.privateFolder();
  }

  /** Returns how long to wait for something that usually takes at most this long. */
  public Duration patience(Duration usual) {
    return usual.multipliedBy(Timeouts.factor());
  }

  /** Says how each tool would be bound, or why it cannot be, and runs none of them. */
  public List<ToolReport> check(List<Tool> tools) {
    return ToolReport.of(tools, plugins.resolver());
  }

  /** Probes every installed rung, and returns them by name. */
  public List<RungReport> rungs() {
    return plugins.rungs().probeAll().stream().map(RungReport::new).toList();
  }

  /** Returns each jar in the plugin folder that was rejected, with the cause and the fix. */
  public Map<Path, String> rejectedJars() {
    return plugins.rungs().rejected();
  }

  /**
   * Returns what an outcome hides from the agent.
   *
   * @throws IllegalArgumentException if another host made the outcome
   */
  public CallReport report(Outcome outcome) {
    if (MintedOutcome.receiptOf(outcome) instanceof CallDetails details
        && plugins.rungs().owns(details.rung())) {
      return new CallReport(details);
    }
    throw new IllegalArgumentException("this outcome is from another host");
  }

  /**
   * Revokes every capability of this host, kills their calls, frees their sandboxes, and shuts down
   * the plugins.
   */
  @Override
  public void close() {
    membrane.revokeAll().join();
    services.audit().close();
    plugins.close();
    services.notices().flush();
    services.workers().retire();
  }

  /** Builds a host. */
  public static final class Builder {
    private @Nullable Path plugins = StateFolder.variable("AEGIS_PLUGINS").orElse(null);
    private Path state = StateFolder.byDefault();
    private @Nullable Path imageStore;
    private final List<Rung> rungs = new ArrayList<>();
    private final List<Path> protectedPaths = new ArrayList<>();
    private final List<Path> credentials = new ArrayList<>();

    private Timeouts timeouts = Timeouts.DEFAULT;

    private Consumer<String> progress = message -> {};

    private Consumer<Notice> notices =
        notice -> LoggerFactory.getLogger(Aegis.class).warn("{}", notice.text());

    private Function<Timeouts, Workers> workers = Workers::new;
    private Duration auditTimeout = AuditWriter.DEFAULT_TIMEOUT;
    private SystemAccess outside = SystemAccess.REAL;
    private AuditWriter.Rotation rotation = AuditWriter.Rotation.DEFAULT;
    private PoolBudget.Bounds reserve = PoolBudget.Bounds.DEFAULT;
    private int concurrency;
    private Function<Tool, Optional<String>> veto = Builder::unenforcedPolicy;

    private Builder() {}

    /**
     * Sets the most sandboxes to keep ready, for all tools together, in place of 32. A host that
     * makes one call wants 0.
     */
    public Builder maxWarm(int max) {
      if (max < 0) {
        throw new IllegalArgumentException("a count cannot be negative: " + max);
      }
      return reserve(reserve.withCount(max));
    }

    /**
     * Sets the most calls that run at once, in place of {@code AEGIS_CONCURRENCY} or 64. Others
     * wait in a queue.
     */
    public Builder concurrency(int max) {
      if (max < 1 || max > EnvironmentSettings.MAX_VALUE) {
        throw new IllegalArgumentException(
            "concurrency is from 1 to " + EnvironmentSettings.MAX_VALUE + ", not " + max);
      }
      concurrency = max;
      return this;
    }

    Builder reserve(PoolBudget.Bounds other) {
      reserve = other;
      return this;
    }

    Builder workers(Function<Timeouts, Workers> factory) {
      workers = factory;
      return this;
    }

    Builder auditTimeout(Duration other) {
      auditTimeout = other;
      return this;
    }

    Builder outside(SystemAccess other) {
      outside = other;
      return this;
    }

    Builder rotation(AuditWriter.Rotation other) {
      rotation = other;
      return this;
    }

    /**
     * Sets who is told of a rung's slow work, such as building an image. Any thread may call it.
     */
    public Builder progress(Consumer<String> listener) {
      progress = requireNonNull(listener);
      return this;
    }

    /**
     * Sets who is told of refusals and failures, in place of the SLF4J log. Within a minute, a
     * notice is not repeated, and a tool causes at most 20; one more then counts those left out.
     * The listener is called on a thread of the host's, one notice at a time. No call waits for it.
     */
    public Builder notices(Consumer<Notice> listener) {
      notices = requireNonNull(listener);
      return this;
    }

    /** Sets the folder of rung jars, in place of {@code AEGIS_PLUGINS}. They are trusted code. */
    public Builder plugins(Path folder) {
      plugins = requireNonNull(folder);
      return this;
    }

    /**
     * Sets the folder for the audit log and caches, in place of {@code AEGIS_STATE} or the XDG
     * default.
     */
    public Builder state(Path folder) {
      state = requireNonNull(folder);
      return this;
    }

    /**
     * Returns what {@link Aegis#privateFolder} will, and loads no plugin.
     *
     * @throws ConfigException if the state folder is unusable
     */
    public Path privateFolder() {
      return StateFolder.open(state).privateFolder();
    }

    /** Sets the folder of the image store, in place of the one in the state folder. */
    public Builder imageStore(Path folder) {
      imageStore = folder.toAbsolutePath();
      return this;
    }

    /** Returns the folder of the image store. It is made when an image is first needed. */
    public Path imageStore() {
      return imageStore == null ? StateFolder.imagesIn(state) : imageStore;
    }

    private static Optional<String> unenforcedPolicy(Tool tool) {
      return tool.gateway().patterns().keySet().stream()
          .findFirst()
          .map(
              key ->
                  "has "
                      + key
                      + ", which only the gateway enforces. Use aegis serve, or remove it");
    }

    /**
     * Sets what is asked each time that a tool is bound. If it gives a reason, the tool is refused
     * with that. It must not block. It replaces the default, which refuses a tool that has {@code
     * only}, {@code deny} or {@code approve}, so the application must then enforce those itself.
     */
    public Builder veto(Function<Tool, Optional<String>> reason) {
      veto = requireNonNull(reason);
      return this;
    }

    /** Returns what {@link Aegis#state} will, and creates nothing. */
    public Path state() {
      return state.toAbsolutePath();
    }

    /** Adds a rung that is not in a jar. */
    public Builder rung(Rung rung) {
      rungs.add(requireNonNull(rung));
      return this;
    }

    Builder timeouts(Timeouts other) {
      timeouts = other;
      return this;
    }

    /**
     * Keeps a path unwritable even inside a write grant, as the plugins and the state are. This
     * holds for each tool that is granted while the path exists.
     */
    public Builder protect(Path path) {
      protectedPaths.add(requireNonNull(path));
      return this;
    }

    /**
     * Hides a file of the application's own, such as a token or a key, from each tool whose grants
     * hold it. A tool that could create or redirect it is refused.
     */
    public Builder hide(Path file) {
      credentials.add(file.toAbsolutePath());
      return this;
    }

    /**
     * Loads the plugins and returns the host. A bad jar is reported, not thrown.
     *
     * @throws ConfigException if the state folder is unusable, or this is not Linux
     */
    public Aegis build() {
      String system = System.getProperty("os.name");
      if (!"Linux".equals(system)) {
        throw new ConfigException(
            "Aegis confines tools with Linux, and this is "
                + system
                + ". Run it in a Linux VM or WSL 2");
      }
      return new Aegis(this);
    }
  }
}
