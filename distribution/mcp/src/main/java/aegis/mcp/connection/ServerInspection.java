package aegis.mcp.connection;

import aegis.api.Outcome;
import aegis.host.Aegis;
import aegis.host.Server;
import aegis.host.config.ConfigException;
import aegis.mcp.catalog.CatalogEntry;
import aegis.mcp.memory.Reservation;
import aegis.mcp.pins.ObservedTools;
import aegis.mcp.runtime.GatewayContext;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.ListKind;
import aegis.mcp.wire.Protocol;
import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.RpcMessage;
import aegis.mcp.wire.UntrustedText;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Asks a server what it offers, with no client behind the question. */
public final class ServerInspection implements ServerConnection.Listener {
  private final CompletableFuture<Outcome> end = new CompletableFuture<>();

  private ServerInspection() {}

  /**
   * Returns the server's words, and stops it. It throws {@link ConfigException} if there are none.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // The task ends with its executor.
  public static ObservedTools of(
      CatalogEntry offering, Server server, Aegis host, GatewayContext context) {
    ScheduledExecutorService clock = Executors.newSingleThreadScheduledExecutor();
    ServerConnection link = new ServerConnection(offering, server, context);
    ServerInspection interview = new ServerInspection();
    link.start(interview);
    clock.scheduleWithFixedDelay(link::expire, 1, 1, TimeUnit.SECONDS);
    try (Reservation memory = context.memory().open()) {
      ServerProfile dialect =
          Handshake.with(
              link,
              Protocol.LAST_LEGACY,
              AllowedServerRequests.announced(
                  AllowedServerRequests.all(), offering.tool().allowed()));
      return ObservedTools.of(
          dialect.instructions(),
          dialect.list(
              link,
              ListKind.TOOLS,
              Handshake.timeToStart(link),
              offering.log(),
              bytes -> RpcException.reserve(memory, bytes)));
    } catch (RpcException e) {
      String why =
          interview.end.isDone() ? host.report(interview.end.join()).detail() : e.getMessage();
      throw new ConfigException(
          offering
              + " did not list its tools: "
              + UntrustedText.oneLine(why)
              + offering.log().summary(),
          e);
    } finally {
      clock.shutdown();
      link.close();
    }
  }

  @Override
  public void received(ServerConnection link, RpcMessage message) {
    if (message.isRequest()) {
      link.send(
          message.method().equals("ping")
              ? RpcMessage.result(message.id(), Json.object())
              : new RpcException(RpcException.METHOD_NOT_FOUND, "There is no client to ask")
                  .toResponse(message.id()));
    }
  }

  @Override
  public void ended(ServerConnection link, Outcome outcome) {
    end.complete(outcome);
  }
}
