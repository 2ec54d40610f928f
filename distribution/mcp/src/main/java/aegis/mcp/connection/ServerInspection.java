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

/** Lists a server's tools outside any client's session. */
public final class ServerInspection implements ServerConnection.Listener {
  private final CompletableFuture<Outcome> end = new CompletableFuture<>();

  private ServerInspection() {}

  /**
   * Returns the server's tools and instructions, and stops the server.
   *
   * @throws ConfigException if the server does not list them
   */
  @SuppressWarnings("FutureReturnValueIgnored") // The task ends with its executor.
  public static ObservedTools of(
      CatalogEntry entry, Server server, Aegis host, GatewayContext context) {
    ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    ServerConnection connection = new ServerConnection(entry, server, context);
    ServerInspection inspection = new ServerInspection();
    connection.start(inspection);
    timer.scheduleWithFixedDelay(connection::expire, 1, 1, TimeUnit.SECONDS);
    try (Reservation memory = context.memory().open()) {
      ServerProfile profile =
          Handshake.with(
              connection,
              Protocol.LATEST_LEGACY,
              AllowedServerRequests.announced(AllowedServerRequests.all(), entry.tool().allowed()));
      return ObservedTools.of(
          profile.instructions(),
          profile.list(
              connection,
              ListKind.TOOLS,
              Handshake.startTimeout(connection),
              entry.log(),
              bytes -> RpcException.reserve(memory, bytes)));
    } catch (RpcException e) {
      String why =
          inspection.end.isDone() ? host.report(inspection.end.join()).detail() : e.getMessage();
      throw new ConfigException(
          entry + " did not list its tools: " + UntrustedText.oneLine(why) + entry.log().summary(),
          e);
    } finally {
      timer.shutdown();
      connection.close();
    }
  }

  @Override
  public void received(ServerConnection connection, RpcMessage message) {
    if (message.isRequest()) {
      connection.send(
          message.method().equals("ping")
              ? RpcMessage.result(message.id(), Json.object())
              : new RpcException(RpcException.METHOD_NOT_FOUND, "There is no client to ask")
                  .toResponse(message.id()));
    }
  }

  @Override
  public void ended(ServerConnection connection, Outcome outcome) {
    end.complete(outcome);
  }
}
