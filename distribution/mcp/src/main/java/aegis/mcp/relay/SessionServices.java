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

/** The objects that all parts of one conversation share. */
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

  /**
   * Returns the operator's notices. They never reach the agent, so they may name rungs and host
   * paths.
   */
  public GatewayNotices notices() {
    return context.notices();
  }

  /** Runs a request's work on another thread, since it may block. */
  public void runAsync(ClientRequest clientRequest, Runnable work) {
    runAsync(clientRequest, threads(), work);
  }

  /** Submits a request's work. The request's memory stays reserved until the work has run. */
  void runAsync(ClientRequest clientRequest, Executor executor, Runnable work) {
    Reservation memory = clientRequest.memory().retain();
    try {
      executor.execute(
          () -> {
            try (memory) {
              clientRequest.runGuarded(work);
            }
          });
    } catch (RpcException noThread) {
      memory.close();
      clientRequest.failAsToolResult(noThread);
    }
  }
}
