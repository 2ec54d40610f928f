package aegis.mcp.relay;

import aegis.host.Aegis;
import aegis.host.Conversation;
import aegis.mcp.catalog.Catalog;
import aegis.mcp.client.Client;
import aegis.mcp.client.Inquiry;
import aegis.mcp.memory.MemoryBudget;
import aegis.mcp.memory.Reservation;
import aegis.mcp.runtime.GatewayContext;
import aegis.mcp.runtime.Notices;
import aegis.mcp.runtime.Workers;
import aegis.mcp.wire.RpcException;
import java.util.concurrent.Executor;

/** What every part of one conversation works with. */
public record Services(
    Aegis host, Catalog catalog, Conversation conversation, Client client, GatewayContext context) {

  public MemoryBudget memory() {
    return context.memory();
  }

  public Workers threads() {
    return context.threads();
  }

  /** Returns what takes words that may name rungs and host paths, and never reach the agent. */
  public Notices notices() {
    return context.notices();
  }

  /** Does a request's work on another thread, since it may wait. */
  public void later(Inquiry inquiry, Runnable work) {
    later(inquiry, threads(), work);
  }

  /** Hands over a request's work. The request's memory stays reserved until that has run. */
  void later(Inquiry inquiry, Executor executor, Runnable work) {
    Reservation memory = inquiry.memory().retain();
    try {
      executor.execute(
          () -> {
            try (memory) {
              inquiry.attempt(work);
            }
          });
    } catch (RpcException noThread) {
      memory.close();
      inquiry.failVisibly(noThread);
    }
  }
}
