package aegis.mcp.relay;

import aegis.host.Aegis;
import aegis.host.Conversation;
import aegis.mcp.catalog.Catalog;
import aegis.mcp.client.ClientRequest;
import aegis.mcp.client.ClientState;
import aegis.mcp.memory.MemoryBudget;
import aegis.mcp.memory.Reservation;
import aegis.mcp.runtime.GatewayContext;
import aegis.mcp.runtime.GatewayNotices;
import aegis.mcp.runtime.GatewayThreads;
import aegis.mcp.wire.RpcException;
import java.util.concurrent.Executor;

/** What every part of one conversation works with. */
public record SessionServices(
    Aegis host,
    Catalog catalog,
    Conversation conversation,
    ClientState client,
    GatewayContext context) {

  public MemoryBudget memory() {
    return context.memory();
  }

  public GatewayThreads threads() {
    return context.threads();
  }

  /** Returns what takes words that may name rungs and host paths, and never reach the agent. */
  public GatewayNotices notices() {
    return context.notices();
  }

  /** Does a request's work on another thread, since it may wait. */
  public void later(ClientRequest inquiry, Runnable work) {
    later(inquiry, threads(), work);
  }

  /** Hands over a request's work. The request's memory stays reserved until that has run. */
  void later(ClientRequest inquiry, Executor executor, Runnable work) {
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
