package aegis.tools;

import static java.util.Objects.requireNonNull;

import aegis.host.Aegis;
import aegis.host.Conversation;
import aegis.host.config.ConfigException;
import aegis.mcp.EmbeddedGateway;
import aegis.mcp.GatewayControl;
import aegis.mcp.InProcessClient;
import aegis.workspace.Workspace;
import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The commands, MCP servers and workspaces of a config, with the gateway's pins, policy and
 * reloads, inside the application. It opens no port. It is the operator's object, so hand an agent
 * only its {@link ToolSet} side. It is safe for concurrent use.
 *
 * <pre>{@code
 * try (ConfiguredTools tools = ConfiguredTools.open(Path.of("aegis.yaml"))) {
 *   String words = tools.call("chat-1", "count", "{\"input\": \"one two\"}").text();
 * }
 * }</pre>
 */
public final class ConfiguredTools implements ToolSet, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ConfiguredTools.class);
  private static final Duration IDLE_CHECK_INTERVAL = Duration.ofMillis(500);
  private static final Duration APPROVAL_CHECK_INTERVAL = Duration.ofMillis(50);

  private final EmbeddedGateway gateway;
  private final ConversationTable conversations;
  private final List<CallListener> listeners = new CopyOnWriteArrayList<>();
  private final AtomicInteger calls = new AtomicInteger();

  private ConfiguredTools(Builder builder) {
    Aegis.Builder host = Aegis.builder();
    builder.host.accept(host);
    gateway = new EmbeddedGateway(host, builder.config, LOG::warn);
    conversations = new ConversationTable(gateway, builder.idleTime, builder.maxActive);
    gateway.every(IDLE_CHECK_INTERVAL, conversations::suspendIdle);
    Consumer<Approval> approver = builder.approver;
    if (approver != null) {
      Set<String> announced = new HashSet<>();
      gateway.every(APPROVAL_CHECK_INTERVAL, () -> announce(approver, announced));
    }
  }

  /**
   * Opens a config with the default settings.
   *
   * @throws ConfigException as {@link Builder#open} does
   */
  public static ConfiguredTools open(Path config) {
    return builder(config).open();
  }

  /** Starts the settings for a config. */
  public static Builder builder(Path config) {
    return new Builder(requireNonNull(config));
  }

  /**
   * {@inheritDoc}
   *
   * @throws IllegalStateException if the tools have been closed
   */
  @Override
  public List<ToolDescription> list() {
    CompletableFuture<JsonNode> listing =
        conversations.request(ConversationTable.LISTING, InProcessClient::listTools);
    JsonNode tools = listing.join().path("tools");
    if (!tools.isArray()) {
      throw new IllegalStateException(
          "the tools cannot be listed: " + ToolReply.of(listing).join().text());
    }
    List<ToolDescription> descriptions = new ArrayList<>();
    tools.forEach(tool -> descriptions.add(new ToolDescription(tool)));
    return List.copyOf(descriptions);
  }

  /**
   * {@inheritDoc}
   *
   * @throws IllegalStateException if the tools have been closed
   */
  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // Neither action can fail.
  public CompletableFuture<ToolReply> callAsync(
      Object conversation, String name, String arguments) {
    requireNonNull(name, "name");
    requireNonNull(arguments, "arguments");
    long began = System.nanoTime();
    CompletableFuture<ToolReply> call =
        ToolReply.of(
            conversations.request(conversation, client -> client.callTool(name, arguments)));
    calls.incrementAndGet();
    CompletableFuture<ToolReply> reported =
        call.whenComplete(
            (reply, failure) ->
                callEnded(name, reply, Duration.ofNanos(System.nanoTime() - began)));
    // A stage that is cancelled skips its action, so the caller gets a later one.
    CompletableFuture<ToolReply> result = reported.copy();
    result.whenComplete((reply, failure) -> call.cancel(false));
    return result;
  }

  private void callEnded(String name, @Nullable ToolReply reply, Duration elapsed) {
    calls.decrementAndGet();
    String outcome = reply == null ? "cancelled" : reply.isError() ? "error" : "ok";
    for (CallListener listener : listeners) {
      try {
        listener.callEnded(gateway.keyOf(name).orElse(""), outcome, elapsed);
      } catch (RuntimeException e) {
        LOG.warn("a listener of calls failed", e);
      }
    }
  }

  /** Adds a listener, such as for metrics. */
  public void addListener(CallListener listener) {
    listeners.add(requireNonNull(listener));
  }

  /** Returns the host, which is closed with these tools. Its own grants pass no policy. */
  public Aegis host() {
    return gateway.host();
  }

  /**
   * Returns the conversation of this id, and begins it if need be. Use it to read, restore or
   * declassify the label. It lasts until {@link #end}.
   */
  public Conversation conversation(Object id) {
    return conversations.conversation(id);
  }

  /** Returns a conversation's workspace for a tool's key, once the model has used that tool. */
  public Optional<Workspace> workspace(Object conversation, String tool) {
    return Optional.ofNullable(conversations.workspaces(conversation).get(tool));
  }

  /**
   * Kills a conversation's tools, and forgets its label. Its workspaces are deleted, unless they
   * hold staged changes. The id then begins a new conversation, so clear the chat memory first.
   */
  public void end(Object conversation) {
    conversations.end(conversation);
  }

  /** Returns the calls that wait for the operator, the most urgent first. */
  public List<Approval> approvals() {
    GatewayControl control = gateway.control();
    List<Approval> waiting = new ArrayList<>();
    for (JsonNode call : control.approvals()) {
      conversations
          .idOf(call.path("conversation").asText())
          .ifPresent(id -> waiting.add(new Approval(control, call, id)));
    }
    return List.copyOf(waiting);
  }

  private void announce(Consumer<Approval> approver, Set<String> announced) {
    List<Approval> waiting = approvals();
    announced.retainAll(waiting.stream().map(Approval::id).collect(Collectors.toSet()));
    for (Approval approval : waiting) {
      if (announced.add(approval.id())) {
        gateway.execute(() -> ask(approver, approval));
      }
    }
  }

  private static void ask(Consumer<Approval> approver, Approval approval) {
    try {
      approver.accept(approval);
    } catch (RuntimeException e) {
      LOG.warn("the listener failed, so {} is denied", approval, e);
      approval.deny();
    }
  }

  /** Returns which tools can run, and how much is under way. */
  public ToolsStatus status() {
    return new ToolsStatus(gateway, conversations.size(), calls.get());
  }

  /** Ends every conversation, and closes the host. */
  @Override
  public void close() {
    if (conversations.close()) {
      gateway.close();
    }
  }

  /** Builds {@link ConfiguredTools}. */
  public static final class Builder {
    private final Path config;
    private Consumer<Aegis.Builder> host = defaults -> {};
    private @Nullable Consumer<Approval> approver;
    private Duration idleTime = Duration.ofMinutes(30);
    private int maxActive = 128;

    private Builder(Path config) {
      this.config = config;
    }

    /**
     * Adds settings of the host, such as its state folder. A {@link Aegis.Builder#veto} is replaced
     * by the check for {@code aegis revoke}.
     */
    public Builder host(Consumer<Aegis.Builder> settings) {
      host = host.andThen(settings);
      return this;
    }

    /**
     * Sets who is told of each call that waits for approval. The listener gets a thread of its own,
     * and may decide then or later. If it throws, the call is denied.
     */
    public Builder onApproval(Consumer<Approval> listener) {
      approver = requireNonNull(listener);
      return this;
    }

    /** Sets after how long an unused conversation's servers are stopped, in place of 30 minutes. */
    public Builder idleTime(Duration time) {
      if (time.compareTo(Duration.ZERO) <= 0) {
        throw new IllegalArgumentException("the idle time must be more than zero, such as 30m");
      }
      idleTime = time;
      return this;
    }

    /**
     * Sets how many conversations keep their servers between calls, in place of 128. Beyond that,
     * those of the one that has been unused for longest are stopped.
     */
    public Builder maxActive(int count) {
      if (count < 1) {
        throw new IllegalArgumentException("the number of active conversations must be 1 or more");
      }
      maxActive = count;
      return this;
    }

    /**
     * Builds the host, and binds every tool to its rung. It runs no tool.
     *
     * @throws ConfigException with the cause and the fix, if the config is missing or malformed, or
     *     if any tool that is not revoked cannot run here
     */
    public ConfiguredTools open() {
      if (Files.notExists(config)) {
        throw new ConfigException(
            config.toAbsolutePath()
                + ": there is no such config. Create it, as with tools: {count: {command: [wc,"
                + " -w]}}, or name another file");
      }
      return new ConfiguredTools(this);
    }
  }
}
