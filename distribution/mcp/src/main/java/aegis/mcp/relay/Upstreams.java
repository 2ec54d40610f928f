package aegis.mcp.relay;

import aegis.mcp.catalog.Catalog;
import aegis.mcp.catalog.CatalogEntry;
import aegis.mcp.client.ClientRequest;
import aegis.mcp.connection.ServerConnection;
import aegis.mcp.runtime.GatewayThreads;
import aegis.mcp.wire.ListKind;
import aegis.mcp.wire.RpcException;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** One conversation's servers, kept in step with the config. */
public final class Upstreams implements Catalog.Listener, AutoCloseable {
  private static final Duration DEFAULT_TIME_LIMIT = Duration.ofSeconds(60);

  /** Many clients give up on a request after a minute. */
  private static final Duration MAX_START_WAIT = Duration.ofSeconds(45);

  private static final Duration MIN_START_WAIT = Duration.ofSeconds(10);
  private static final Duration MAX_WAIT_AFTER_OTHERS = Duration.ofSeconds(15);
  private static final Duration MAX_WAIT_WHEN_CONNECTED = Duration.ofSeconds(10);
  private static final Duration POLL_INTERVAL = Duration.ofMillis(200);

  private final SessionServices services;
  private final Map<CatalogEntry, Upstream> upstreams = new ConcurrentHashMap<>();

  private volatile boolean closed;

  public Upstreams(SessionServices services) {
    this.services = services;
  }

  public Upstream of(CatalogEntry server) {
    Upstream upstream = upstreams.computeIfAbsent(server, entry -> new Upstream(entry, services));
    if (closed) {
      upstream.close().ifPresent(connection -> ServerConnection.stop(List.of(connection)));
    }
    return upstream;
  }

  /** Returns every server that the caller may use, in the config's order. */
  public List<Upstream> all() {
    return services.servers().stream().map(this::of).toList();
  }

  public List<ConnectedServer> running() {
    return upstreams.values().stream()
        .flatMap(upstream -> Stream.ofNullable(upstream.connected()))
        .toList();
  }

  /** A server's part of a list. */
  public record Part(Upstream upstream, ConnectedServer server, List<ObjectNode> items) {}

  /**
   * Asks every server for its prompts, resources or templates. Returns the lists that arrived in
   * time, in the config's order.
   */
  public List<Part> list(ClientRequest clientRequest, ListKind kind) {
    Map<Upstream, CompletableFuture<Part>> parts =
        gather(
            kind,
            upstream -> {
              CompletableFuture<Part> part =
                  upstream
                      .prepare(clientRequest, false)
                      .thenApplyAsync(
                          server -> part(clientRequest, kind, upstream, server),
                          services.threads());
              clientRequest.memory().retainUntil(part);
              return part;
            });
    return parts.values().stream()
        .filter(part -> part.isDone() && !part.isCompletedExceptionally())
        .map(CompletableFuture::join)
        .toList();
  }

  private Part part(
      ClientRequest clientRequest, ListKind kind, Upstream upstream, ConnectedServer server) {
    try {
      return new Part(upstream, server, server.list(kind, clientRequest.memory()));
    } catch (RpcException e) {
      if (!server.connection().hasEnded()) {
        services
            .notices()
            .report(
                "%s is left out of %s: %s"
                    .formatted(upstream.entry(), kind.method, e.getMessage()));
      }
      throw e;
    }
  }

  /**
   * Starts the work at once on all servers that have to be asked, and waits for all but those that
   * are much slower than the others. When one of those becomes ready, the client is notified that
   * the list has changed.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // A server that fails changes no list.
  public <T> Map<Upstream, CompletableFuture<T>> gather(
      ListKind kind, Function<Upstream, CompletableFuture<T>> work) {
    Instant asked = Instant.now();
    Map<Upstream, CompletableFuture<T>> results = new LinkedHashMap<>();
    Set<Upstream> starting = new HashSet<>();
    for (Upstream upstream : all()) {
      if (!upstream.isUp() && isKnownWithoutStarting(upstream.entry(), kind)) {
        continue;
      }
      if (!upstream.isUp()) {
        starting.add(upstream);
      }
      results.put(upstream, work.apply(upstream));
    }
    results.forEach(
        (upstream, result) -> {
          while (!result.isDone() && Instant.now().isBefore(deadline(upstream, asked))) {
            GatewayThreads.awaitBriefly(result, POLL_INTERVAL);
          }
          if (!result.isDone() && starting.contains(upstream)) {
            result.thenRun(() -> services.client().changed(kind));
          }
        });
    return results;
  }

  private static boolean isKnownWithoutStarting(CatalogEntry server, ListKind kind) {
    return kind == ListKind.TOOLS ? server.pins().isPresent() : server.isKnownToLack(kind);
  }

  /** Drops the servers that the caller may no longer use, and tells the client to list again. */
  public void callerChanged() {
    drop(
        upstreams.keySet().stream()
            .filter(entry -> !services.caller().mayUse(entry.name()))
            .toList());
    ListKind.ANNOUNCED.forEach(services.client()::changed);
  }

  private Instant deadline(Upstream upstream, Instant asked) {
    Instant since = upstream.since();
    if (upstream.connected() != null) {
      return Collections.max(List.of(asked, since)).plus(MAX_WAIT_WHEN_CONNECTED);
    }
    Duration limit = upstream.entry().tool().limits().time().orElse(DEFAULT_TIME_LIMIT);
    Instant own =
        since.plus(
            limit.compareTo(DEFAULT_TIME_LIMIT) > 0
                ? limit
                : Collections.max(
                    List.of(MIN_START_WAIT, Collections.min(List.of(limit, MAX_START_WAIT)))));
    return upstreams.values().stream()
        .filter(other -> other.connected() != null)
        .map(other -> Collections.max(List.of(since, other.since())).plus(MAX_WAIT_AFTER_OTHERS))
        .max(Comparator.naturalOrder())
        .filter(own::isAfter)
        .orElse(own);
  }

  @Override
  public void configChanged(List<CatalogEntry> removed, List<CatalogEntry> added) {
    drop(removed);
    List<CatalogEntry> changed =
        Stream.concat(removed.stream(), added.stream())
            .filter(one -> services.caller().mayUse(one.name()))
            .toList();
    if (!changed.isEmpty()) {
      boolean servers = changed.stream().anyMatch(one -> one.tool().isMcp());
      (servers ? ListKind.ANNOUNCED : List.of(ListKind.TOOLS)).forEach(services.client()::changed);
    }
  }

  private void drop(List<CatalogEntry> removed) {
    removed.stream()
        .map(upstreams::remove)
        .filter(Objects::nonNull)
        .forEach(
            old ->
                services
                    .threads()
                    .executeOrRun(() -> ServerConnection.stop(old.close().stream().toList())));
  }

  @Override
  public void pinsChanged(CatalogEntry server) {
    Upstream upstream = upstreams.get(server);
    if (upstream != null) {
      services.threads().executeOrRun(() -> applyApproval(upstream));
    }
  }

  /** Applies any new approval of the server's tools, and notifies the client. */
  public void applyApproval(Upstream upstream) {
    if (upstream.pinned().applyApproval()) {
      services.client().changed(ListKind.TOOLS);
    }
  }

  /** Fails the requests that are overdue. It does not block. */
  public void expire() {
    upstreams.values().forEach(Upstream::expire);
  }

  /** Stops the servers. Each starts again when it is needed. */
  public void stop() {
    stop(Upstream::detach);
  }

  @Override
  public void close() {
    closed = true;
    stop(Upstream::close);
  }

  private void stop(Function<Upstream, Optional<ServerConnection>> detach) {
    ServerConnection.stop(
        upstreams.values().stream().map(detach).flatMap(Optional::stream).toList());
  }
}
