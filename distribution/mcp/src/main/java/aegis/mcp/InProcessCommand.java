package aegis.mcp;

import aegis.api.Capability;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.host.config.Tool;
import aegis.mcp.catalog.CatalogEntry;
import aegis.mcp.catalog.ToolNames;
import aegis.mcp.command.ToolResult;
import aegis.mcp.memory.MemoryBudget;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.RawMessage;
import aegis.mcp.wire.RpcException;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Presents one capability as the gateway presents a command, with no gateway and no host. */
public final class InProcessCommand {
  private final MemoryBudget memory = MemoryBudget.ofHeap();
  private final Capability capability;
  private final CatalogEntry entry;

  public InProcessCommand(Tool definition, Capability capability) {
    this.capability = capability;
    // A command has no pins and no log, so the paths are never used.
    entry = new CatalogEntry(definition, Path.of(""), Path.of(""), notice -> {});
  }

  /** Returns the entry for {@code tools/list}. */
  public JsonNode definition() {
    return entry.definition("", new ToolNames(List.of()).add(entry, ""));
  }

  /** As {@link InProcessClient#callTool}. */
  @SuppressWarnings("FutureReturnValueIgnored") // Cancelling cannot fail.
  public CompletableFuture<JsonNode> call(String arguments) {
    Request request;
    try (RawMessage text = ToolArguments.read(arguments, memory)) {
      request = entry.schema().request(ToolArguments.parse(text));
    } catch (RpcException | IllegalArgumentException e) {
      return CompletableFuture.completedFuture(ToolResult.error(String.valueOf(e.getMessage())));
    }
    CompletableFuture<Outcome> call = capability.invokeAsync(request);
    CompletableFuture<JsonNode> result = call.thenApply(InProcessCommand::resultOf);
    result.whenComplete((answer, failure) -> call.cancel(false));
    return result;
  }

  /** A result holds output as raw bytes, which become JSON's text only when they are written. */
  private static JsonNode resultOf(Outcome outcome) {
    try {
      return Json.parse(Json.bytes(ToolResult.of(outcome)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
