package aegis.mcp.relay;

import aegis.host.Aegis;
import aegis.host.Conversation;
import aegis.mcp.catalog.Catalog;
import aegis.mcp.client.Client;
import aegis.mcp.client.Inquiry;
import java.util.concurrent.ExecutorService;
import java.util.function.Consumer;

/**
 * What every part of one conversation works with.
 *
 * @param operator takes words that may name rungs and host paths, and never reach the agent
 */
public record Services(
    Aegis host,
    Catalog catalog,
    Conversation conversation,
    Client client,
    ExecutorService threads,
    Consumer<String> operator) {

  /** Does a request's work on another thread, since it may wait. */
  public void later(Inquiry inquiry, Runnable work) {
    threads.execute(() -> inquiry.attempt(work, operator));
  }
}
