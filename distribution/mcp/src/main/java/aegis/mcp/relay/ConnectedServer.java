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

/** A server that has shaken hands, until it dies. It sorts what the server says unasked. */
public final class ConnectedServer {
  private static final String LOG = "notifications/message";

  final CatalogEntry offering;
  final SessionServices services;
  final KnownResourceUris addresses;

  /** The requests under way, by the id that the server knows, the oldest first. */
  final Map<String, RelayedRequest> relays = Collections.synchronizedMap(new LinkedHashMap<>());

  /** Those that wait for a modern client's retry, by the state that it was given. */
  final Map<String, InputRequiredBridge> detours = new ConcurrentHashMap<>();

  /** Covers the last of each list, which the conversation keeps in whole or in part. */
  private final Map<ListKind, Reservation> listMemory;

  private final ServerConnection link;
  private final ServerProfile dialect;
  private final ServerRequests requests;
  private final ChangeSubscription following;
  private volatile boolean disclosed;
  private volatile int logLevel = Integer.MAX_VALUE;

  ConnectedServer(
      CatalogEntry offering,
      ServerConnection link,
      ServerProfile dialect,
      KnownResourceUris addresses,
      Map<ListKind, Reservation> listMemory,
      SessionServices services) {
    this.listMemory = listMemory;
    this.offering = offering;
    this.link = link;
    this.dialect = dialect;
    this.addresses = addresses;
    this.services = services;
    requests = new ServerRequests(this);
    following = new ChangeSubscription(this);
    following.followLists();
  }

  public ServerConnection link() {
    return link;
  }

  public ServerProfile dialect() {
    return dialect;
  }

  public ChangeSubscription following() {
    return following;
  }

  /** Tells a server what the client had set up before it started. */
  void restore() {
    services.client().logLevel().ifPresent(this::wantLogs);
    services.client().followed(offering.name()).forEach(following::resume);
  }

  /**
   * Lists, and tells the conversation nothing. It blocks.
   *
   * @param memory grows by what the items take
   */
  public List<ObjectNode> list(ListKind listing, Reservation memory) {
    List<ObjectNode> items =
        dialect.list(
            link,
            listing,
            Handshake.timeToStart(link),
            offering.log(),
            bytes -> RpcException.reserve(memory, bytes));
    long kept =
        items.stream()
            .mapToLong(
                item -> Json.weight(listing == ListKind.TOOLS ? item : item.path(listing.key)))
            .sum();
    if (!Objects.requireNonNull(listMemory.get(listing)).tryResize(kept)) {
      throw RpcException.noMemory(services.memory());
    }
    addresses.listed(listing, items);
    return items;
  }

  /** Asks the membrane whether something of the agent's may go to the server. */
  Exchange admit(String operation) {
    Exchange exchange = link.server().request(operation);
    if (!disclosed && exchange.refusal().isEmpty()) {
      disclosed = true;
    }
    return exchange;
  }

  /** Gives the conversation the server's label. This must come before the agent sees its words. */
  public void disclose() {
    link.server().disclose();
    disclosed = true;
  }

  /** Records a refusal of the gateway's own, and returns it. */
  public RpcException refuse(String operation, String why) {
    link.server().refused(operation, why);
    return RpcException.refused(why).reported();
  }

  /** Has a legacy server log at least this much. The gateway drops what a client does not want. */
  @SuppressWarnings("FutureReturnValueIgnored") // Logs are a courtesy.
  public void wantLogs(String level) {
    int wanted = Protocol.LOG_LEVELS.indexOf(level);
    if (!dialect.modern() && dialect.offered().has("logging") && wanted < logLevel) {
      logLevel = wanted;
      link.ask(
          RpcMessage.calling("logging/setLevel", Json.object().put("level", level)),
          link.timeLimit());
    }
  }

  public void rootsChanged() {
    if (!dialect.modern() && dialect.announced().has("roots")) {
      link.send(RpcMessage.calling("notifications/roots/list_changed", Json.object()));
    }
  }

  List<RelayedRequest> underWay() {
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
      link.server().disclose();
      if (method.equals(Protocol.RESOURCE_UPDATED)) {
        client.updated(offering.name(), message);
      } else {
        client.tell(message);
      }
    }
  }

  /** A server that was only listed must not tag the conversation by chatting. */
  private void log(RpcMessage message) {
    int level = Protocol.LOG_LEVELS.indexOf(message.params().path("level").asText());
    Predicate<String> wanted = least -> level >= Protocol.LOG_LEVELS.indexOf(least);
    if (!disclosed || level < 0) {
      offering.log().note(Json.excerpt(message.params()));
      return;
    }
    link.server().disclose();
    for (RelayedRequest relay : underWay()) {
      ClientRequest inquiry = relay.inquiry();
      if (inquiry.logLevel().filter(wanted).isPresent() && inquiry.send(message)) {
        return;
      }
    }
    if (wanted.test(services.client().logLevel().orElse("debug"))) {
      services.client().tell(message);
    }
  }

  void expire() {
    detours.values().forEach(InputRequiredBridge::expire);
  }

  void ended() {
    requests.withdrawAll();
    detours.values().forEach(InputRequiredBridge::release);
    detours.clear();
  }
}
