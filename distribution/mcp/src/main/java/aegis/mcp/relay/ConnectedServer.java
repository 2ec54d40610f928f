package aegis.mcp.relay;

import aegis.host.Exchange;
import aegis.mcp.catalog.CatalogEntry;
import aegis.mcp.client.ClientRequest;
import aegis.mcp.client.ClientState;
import aegis.mcp.connection.Handshake;
import aegis.mcp.connection.ServerConnection;
import aegis.mcp.connection.ServerProfile;
import aegis.mcp.memory.Reservation;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.ListKind;
import aegis.mcp.wire.Protocol;
import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.RpcMessage;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;

/**
 * A running server that has completed its handshake. It routes the server's own requests and
 * notifications.
 */
public final class ConnectedServer {
  private static final String LOG = "notifications/message";

  final CatalogEntry entry;
  final SessionServices services;
  final KnownResourceUris resourceUris;

  /** The requests in flight, by the id that the server knows, the oldest first. */
  final Map<String, RelayedRequest> relays = Collections.synchronizedMap(new LinkedHashMap<>());

  /**
   * The requests that wait for a modern client's retry, by the {@code requestState} that it was
   * given.
   */
  final Map<String, InputRequiredBridge> bridges = new ConcurrentHashMap<>();

  /** The memory for the latest list of each kind, of which the conversation keeps all or part. */
  private final Map<ListKind, Reservation> listMemory;

  private final ServerConnection connection;
  private final ServerProfile profile;
  private final ServerRequests requests;
  private final ChangeSubscription changeSubscription;
  private volatile boolean disclosed;
  private volatile int logLevel = Integer.MAX_VALUE;

  ConnectedServer(
      CatalogEntry entry,
      ServerConnection connection,
      ServerProfile profile,
      KnownResourceUris resourceUris,
      Map<ListKind, Reservation> listMemory,
      SessionServices services) {
    this.listMemory = listMemory;
    this.entry = entry;
    this.connection = connection;
    this.profile = profile;
    this.resourceUris = resourceUris;
    this.services = services;
    requests = new ServerRequests(this);
    changeSubscription = new ChangeSubscription(this);
    changeSubscription.followLists();
  }

  public ServerConnection connection() {
    return connection;
  }

  public ServerProfile profile() {
    return profile;
  }

  public ChangeSubscription changeSubscription() {
    return changeSubscription;
  }

  /** Sends the server the log level and the subscriptions that the client set before it started. */
  void restore() {
    services.client().logLevel().ifPresent(this::requestLogLevel);
    services.client().followed(entry.name()).forEach(changeSubscription::resume);
  }

  /**
   * Fetches a list, without adding the server's label to the conversation. It blocks.
   *
   * @param memory grows by the size of the items
   */
  public List<ObjectNode> list(ListKind kind, Reservation memory) {
    List<ObjectNode> items =
        profile.list(
            connection,
            kind,
            Handshake.startTimeout(connection),
            entry.log(),
            bytes -> RpcException.reserve(memory, bytes));
    long kept =
        items.stream()
            .mapToLong(
                item -> Json.estimateMemory(kind == ListKind.TOOLS ? item : item.path(kind.key)))
            .sum();
    if (!Objects.requireNonNull(listMemory.get(kind)).tryResize(kept)) {
      throw RpcException.noMemory(services.memory());
    }
    resourceUris.listed(kind, items);
    return items;
  }

  /** Asks the membrane whether data from the agent may be sent to the server. */
  Exchange admit(String operation) {
    Exchange exchange = connection.server().request(operation);
    if (!disclosed && exchange.refusal().isEmpty()) {
      disclosed = true;
    }
    return exchange;
  }

  /**
   * Adds the server's label to the conversation. Call it before the agent sees any of the server's
   * output.
   */
  public void disclose() {
    connection.server().disclose();
    disclosed = true;
  }

  /** Records a refusal of the gateway's own, and returns it. */
  public RpcException refuse(String operation, String why) {
    connection.server().refused(operation, why);
    return RpcException.refused(why).reported();
  }

  /**
   * Asks a legacy server to log at this level, unless it already logs more. The gateway drops what
   * a client does not want.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // Logging is best effort.
  public void requestLogLevel(String level) {
    int wanted = Protocol.LOG_LEVELS.indexOf(level);
    if (!profile.modern() && profile.offered().has("logging") && wanted < logLevel) {
      logLevel = wanted;
      connection.ask(
          RpcMessage.ofMethod("logging/setLevel", Json.object().put("level", level)),
          connection.timeLimit());
    }
  }

  public void rootsChanged() {
    if (!profile.modern() && profile.announced().has("roots")) {
      connection.send(RpcMessage.ofMethod("notifications/roots/list_changed", Json.object()));
    }
  }

  List<RelayedRequest> inFlight() {
    synchronized (relays) {
      return List.copyOf(relays.values());
    }
  }

  void receive(RpcMessage message) {
    ClientState client = services.client();
    String method = message.method();
    if (message.isRequest()) {
      requests.receive(message);
    } else if (method.equals("notifications/progress")) {
      RelayedRequest relay = relays.get(message.params().path(Protocol.PROGRESS_TOKEN).asText());
      if (relay != null) {
        relay.progress(message);
      }
    } else if (method.equals(Protocol.CANCELLED)) {
      requests.withdraw(message.params().path("requestId"));
    } else if (method.equals(ListKind.PROMPTS.changed)) {
      client.changed(ListKind.PROMPTS);
    } else if (method.equals(ListKind.RESOURCES.changed)) {
      client.changed(ListKind.RESOURCES);
    } else if (method.equals(LOG)) {
      log(message);
    } else if (disclosed && !method.equals(Protocol.ACKNOWLEDGED)) {
      connection.server().disclose();
      if (method.equals(Protocol.RESOURCE_UPDATED)) {
        client.updated(entry.name(), message);
      } else {
        client.notifyLegacy(message);
      }
    }
  }

  /**
   * A server that was only listed must not add its label to the conversation by sending a log
   * message.
   */
  private void log(RpcMessage message) {
    int level = Protocol.LOG_LEVELS.indexOf(message.params().path("level").asText());
    Predicate<String> wanted = minimum -> level >= Protocol.LOG_LEVELS.indexOf(minimum);
    if (!disclosed || level < 0) {
      entry.log().note(Json.excerpt(message.params()));
      return;
    }
    connection.server().disclose();
    for (RelayedRequest relay : inFlight()) {
      ClientRequest clientRequest = relay.clientRequest();
      if (clientRequest.logLevel().filter(wanted).isPresent() && clientRequest.send(message)) {
        return;
      }
    }
    if (wanted.test(services.client().logLevel().orElse("debug"))) {
      services.client().notifyLegacy(message);
    }
  }

  void expire() {
    bridges.values().forEach(InputRequiredBridge::expire);
  }

  void ended() {
    requests.withdrawAll();
    bridges.values().forEach(InputRequiredBridge::release);
    bridges.clear();
  }
}
