package aegis.mcp.link;

import aegis.api.Outcome;
import aegis.host.Aegis;
import aegis.host.Server;
import aegis.host.config.ConfigException;
import aegis.mcp.catalog.Offering;
import aegis.mcp.memory.Reservation;
import aegis.mcp.pins.Sighting;
import aegis.mcp.runtime.GatewayContext;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.Listing;
import aegis.mcp.wire.Message;
import aegis.mcp.wire.Protocol;
import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.Text;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Asks a server what it offers, with no client behind the question. */
public final class Interview implements Link.Listener {
  private final CompletableFuture<Outcome> end = new CompletableFuture<>();

  private Interview() {}

  /**
   * Returns the server's words, and stops it. It throws {@link ConfigException} if there are none.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // The task ends with its executor.
  public static Sighting of(Offering offering, Server server, Aegis host, GatewayContext context) {
    ScheduledExecutorService clock = Executors.newSingleThreadScheduledExecutor();
    Link link = new Link(offering, server, context);
    Interview interview = new Interview();
    link.start(interview);
    clock.scheduleWithFixedDelay(link::expire, 1, 1, TimeUnit.SECONDS);
    try (Reservation memory = context.memory().open()) {
      Dialect dialect =
          Handshake.with(
              link, Protocol.LAST_LEGACY, Asks.announced(Asks.all(), offering.tool().allowed()));
      return Sighting.of(
          dialect.instructions(),
          dialect.list(
              link,
              Listing.TOOLS,
              Handshake.timeToStart(link),
              offering.log(),
              bytes -> RpcException.reserve(memory, bytes)));
    } catch (RpcException e) {
      String why =
          interview.end.isDone() ? host.report(interview.end.join()).detail() : e.getMessage();
      throw new ConfigException(
          offering + " did not list its tools: " + Text.oneLine(why) + offering.log().summary(), e);
    } finally {
      clock.shutdown();
      link.close();
    }
  }

  @Override
  public void received(Link link, Message message) {
    if (message.isRequest()) {
      link.send(
          message.method().equals("ping")
              ? Message.result(message.id(), Json.object())
              : new RpcException(RpcException.METHOD_NOT_FOUND, "There is no client to ask")
                  .toResponse(message.id()));
    }
  }

  @Override
  public void ended(Link link, Outcome outcome) {
    end.complete(outcome);
  }
}
