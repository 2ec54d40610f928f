package aegis.tools;

import aegis.api.Capability;
import aegis.host.config.Tool;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;

/**
 * Tools as a model uses them: named, described by JSON Schema, and called with JSON. This is all
 * that an agent or a framework should be handed. It is safe for concurrent use.
 */
public interface ToolSet {
  /** Returns the tools that are offered now. It may start a server that has no pins yet. */
  List<ToolDescription> list();

  /**
   * Starts a call. A refusal, invalid arguments and a failure are all replies, for the model to
   * read. Cancelling the future, or completing it in any other way, kills a command or a
   * workspace's step, and tells an MCP server to stop.
   *
   * @param conversation identifies the model's context, such as a chat memory's id. Ids that are
   *     equal share one label, one process of each server, and one workspace.
   * @param arguments a JSON object, or blank text for none
   */
  CompletableFuture<ToolReply> callAsync(Object conversation, String name, String arguments);

  /**
   * As {@link #callAsync}, but waits for the reply. Interrupting the caller cancels the call, gives
   * an error as the reply, and leaves the interrupt flag set.
   */
  default ToolReply call(Object conversation, String name, String arguments) {
    CompletableFuture<ToolReply> reply = callAsync(conversation, name, arguments);
    try {
      return reply.get();
    } catch (InterruptedException e) {
      reply.cancel(false);
      Thread.currentThread().interrupt();
      return ToolReply.error("the caller was interrupted");
    } catch (ExecutionException e) {
      throw new IllegalStateException("the call of " + name + " has no reply", e.getCause());
    }
  }

  /**
   * Offers these capabilities, each with the description and parameters of the command that has its
   * name. They may be delegates, or the scripted ones of {@code aegis-test}. Each stays in the
   * conversation that granted it, so the id of a call is ignored, and no call waits for approval.
   *
   * @throws IllegalArgumentException if a capability has no definition, is for a server or a
   *     workspace, or has the name of another
   */
  static ToolSet of(Collection<Tool> definitions, Capability... capabilities) {
    return new GrantedTools(definitions, List.of(capabilities));
  }
}
