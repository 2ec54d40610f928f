package aegis.mcp.relay;

import aegis.api.Capability;
import aegis.host.Aegis;
import aegis.host.Conversation;
import aegis.host.config.ConfigException;
import aegis.mcp.catalog.Catalog;
import aegis.mcp.catalog.CatalogEntry;
import aegis.mcp.client.ClientRequest;
import aegis.mcp.client.ClientState;
import aegis.mcp.memory.MemoryBudget;
import aegis.mcp.memory.Reservation;
import aegis.mcp.runtime.GatewayContext;
import aegis.mcp.runtime.GatewayNotices;
import aegis.mcp.runtime.GatewayThreads;
import aegis.mcp.users.Caller;
import aegis.mcp.users.StoredLabel;
import aegis.mcp.wire.RpcException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;

/** The objects that all parts of one conversation share. */
public record SessionServices(
    Aegis host,
    Catalog catalog,
    Caller caller,
    Conversation conversation,
    ClientState client,
    GatewayContext context) {

  /** Returns the servers that the caller may use, in the config's order. */
  public List<CatalogEntry> servers() {
    return catalog.servers().stream().filter(server -> caller.mayUse(server.name())).toList();
  }

  /** As {@link Catalog#capability}, but there is none for a tool that the caller may not use. */
  public Optional<Capability> capability(CatalogEntry entry) {
    // This is checked last, so that a tool that is taken away meanwhile is severed.
    return catalog.capability(conversation, entry).filter(any -> caller.mayUse(entry.name()));
  }

  /**
   * Takes in the tags that the user has gained before, or at another gateway. Throws {@link
   * RpcException} if they cannot be read.
   */
  public void loadLabel() {
    try {
      caller.storedLabel().ifPresent(StoredLabel::load);
    } catch (ConfigException e) {
      notices().report(String.valueOf(e.getMessage()));
      throw RpcException.refused(
              "the conversation's label cannot be read; the operator can see why")
          .reported();
    }
  }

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
