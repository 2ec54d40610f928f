package aegis.mcp.session;

import aegis.api.Capability;
import aegis.api.Request;
import aegis.mcp.catalog.Catalog;
import aegis.mcp.catalog.CatalogEntry;
import aegis.mcp.catalog.ToolNames;
import aegis.mcp.client.ClientRequest;
import aegis.mcp.command.CommandRunner;
import aegis.mcp.command.ToolResult;
import aegis.mcp.pins.ObservedTools;
import aegis.mcp.pins.Pins;
import aegis.mcp.relay.ConnectedServer;
import aegis.mcp.relay.PinnedTools;
import aegis.mcp.relay.RelayedRequest;
import aegis.mcp.relay.SessionServices;
import aegis.mcp.relay.Upstream;
import aegis.mcp.relay.Upstreams;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.ListKind;
import aegis.mcp.wire.Protocol;
import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.RpcMessage;
import aegis.mcp.wire.UntrustedText;
import aegis.mcp.workspace.ConversationWorkspaces;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import org.jspecify.annotations.Nullable;

/** Lists and calls tools, both commands and the tools of servers. */
final class ToolHandler {
  private final CommandRunner commands;
  private final SessionServices services;
  private final Catalog catalog;
  private final Upstreams upstreams;
  private final ConversationWorkspaces workspaces;

  ToolHandler(
      SessionServices services,
      Upstreams upstreams,
      CommandRunner commands,
      ConversationWorkspaces workspaces) {
    this.workspaces = workspaces;
    this.commands = commands;
    this.services = services;
    this.upstreams = upstreams;
    catalog = services.catalog();
  }

  /**
   * Lists the tools, and blocks. This adds no label to the conversation, since everything in the
   * list is from the config or is pinned.
   */
  void list(ClientRequest clientRequest) {
    catalog.refresh();
    Map<Upstream, CompletableFuture<ConnectedServer>> asked =
        upstreams.gather(ListKind.TOOLS, upstream -> upstream.prepare(clientRequest, true));
    ToolNames names = catalog.names();
    ObjectNode result = Json.object();
    ArrayNode tools = result.putArray("tools");
    for (CatalogEntry entry : catalog.entries()) {
      if (!entry.tool().isMcp()) {
        for (String item : entry.ownItems()) {
          Optional.ofNullable(names.name(entry, item))
              .ifPresent(name -> tools.add(entry.definition(item, name)));
        }
        continue;
      }
      Upstream upstream = upstreams.of(entry);
      boolean starting =
          !upstream.isUp() && asked.containsKey(upstream) && !asked.get(upstream).isDone();
      (starting ? pinned(entry) : upstream.pinned().visible())
          .forEach(
              (item, definition) -> {
                String name = names.name(entry, item);
                if (name != null) {
                  tools.add(shown(definition, name, clientRequest));
                }
              });
    }
    clientRequest.answer(result);
  }

  private static Map<String, ObjectNode> pinned(CatalogEntry server) {
    return ObservedTools.of("", server.pins().map(Pins::tools).orElse(List.of())).tools();
  }

  private static ObjectNode shown(ObjectNode definition, String name, ClientRequest clientRequest) {
    ObjectNode shown = Json.shallowCopy(definition).put("name", name);
    if (!clientRequest.isModern() && !ListKind.isObjectSchema(shown.path("outputSchema"))) {
      shown.remove("outputSchema");
    }
    return shown;
  }

  /** Returns a tool's input schema as the client was told it, or an empty one. */
  JsonNode inputSchema(String name) {
    ToolNames.Target target = catalog.names().target(name);
    if (target == null) {
      return Json.object();
    }
    CatalogEntry entry = target.entry();
    if (!entry.tool().isMcp()) {
      return entry.definition(target.item(), name).path("inputSchema");
    }
    ObjectNode visible = upstreams.of(entry).pinned().visible().get(target.item());
    return (visible != null ? visible : pinned(entry).getOrDefault(target.item(), Json.object()))
        .path("inputSchema");
  }

  void call(ClientRequest clientRequest) {
    String name = clientRequest.request().text("name");
    JsonNode arguments = clientRequest.request().params().path("arguments");
    if (!arguments.isObject() && !arguments.isMissingNode() && !arguments.isNull()) {
      throw RpcException.invalidParams("The arguments must be an object");
    }
    ToolNames.Target target = catalog.names().target(name);
    if (target == null) {
      searchServers(clientRequest, name, catalog.candidates(name).iterator(), null);
    } else {
      call(clientRequest, target);
    }
  }

  private void call(ClientRequest clientRequest, ToolNames.Target target) {
    if (target.entry().tool().isMcp()) {
      Upstream upstream = upstreams.of(target.entry());
      upstream.whenReady(
          clientRequest,
          server -> relay(clientRequest, upstream, server, target.item()),
          clientRequest::failAsToolResult);
    } else if (target.entry().tool().workspace().isUsed()) {
      services.runAsync(clientRequest, () -> runInWorkspace(clientRequest, target));
    } else {
      services.runAsync(clientRequest, () -> run(clientRequest, target.entry()));
    }
  }

  /**
   * Starts the candidate servers in turn until one has the tool. A client may call a tool of an
   * unpinned server without listing first.
   */
  private void searchServers(
      ClientRequest clientRequest,
      String name,
      Iterator<CatalogEntry> candidates,
      @Nullable RpcException failure) {
    if (!candidates.hasNext()) {
      services.runAsync(clientRequest, () -> refreshAndCall(clientRequest, name, failure));
      return;
    }
    Upstream upstream = upstreams.of(candidates.next());
    upstream.whenReady(
        clientRequest,
        server -> {
          ToolNames.Target target = catalog.names().target(name);
          if (target != null && target.entry().equals(upstream.entry())) {
            relay(clientRequest, upstream, server, target.item());
          } else {
            searchServers(clientRequest, name, candidates, failure);
          }
        },
        unavailable -> searchServers(clientRequest, name, candidates, unavailable));
  }

  private void refreshAndCall(
      ClientRequest clientRequest, String name, @Nullable RpcException failure) {
    catalog.refresh();
    ToolNames.Target target = catalog.names().target(name);
    if (target != null) {
      call(clientRequest, target);
    } else if (failure != null) {
      clientRequest.failAsToolResult(failure);
    } else {
      throw unknown(name);
    }
  }

  private static RpcException unknown(String name) {
    return RpcException.invalidParams("Unknown tool: " + UntrustedText.quoted(name));
  }

  private void relay(
      ClientRequest clientRequest, Upstream upstream, ConnectedServer server, String item) {
    String name = clientRequest.request().text("name");
    String operation = Protocol.CALL_TOOL + " " + item;
    PinnedTools pinned = upstream.pinned();
    if (!pinned.visible().containsKey(item)) {
      upstreams.applyApproval(upstream);
    }
    if (pinned.visible().containsKey(item)) {
      RpcMessage request = clientRequest.request().copy();
      request.params().put("name", item);
      RelayedRequest.start(server, clientRequest, request, operation);
    } else if (pinned.withholds(item)) {
      String why =
          "the tool \"%s\" is withheld, since it is new or has changed. Only the operator can"
              + " approve it";
      clientRequest.failAsToolResult(server.refuse(operation, why.formatted(name)));
    } else {
      throw unknown(name);
    }
  }

  private void run(ClientRequest clientRequest, CatalogEntry entry) {
    JsonNode arguments = clientRequest.request().params().path("arguments");
    clientRequest.reserve(Json.estimateMemory(arguments));
    Request request;
    try {
      request = entry.schema().request(arguments);
    } catch (IllegalArgumentException e) {
      services
          .conversation()
          .refused(entry.name(), Protocol.CALL_TOOL, "an argument has the wrong type");
      clientRequest.answer(ToolResult.error(String.valueOf(e.getMessage())));
      return;
    }
    Capability capability = catalog.capability(services.conversation(), entry).orElse(null);
    if (capability == null) {
      call(clientRequest);
      return;
    }
    runCancellably(
        clientRequest,
        () ->
            commands.run(
                entry.tool(), services.conversation(), capability, request, clientRequest::answer));
  }

  private void runInWorkspace(ClientRequest clientRequest, ToolNames.Target target) {
    JsonNode arguments = clientRequest.request().params().path("arguments");
    Capability capability =
        catalog.capability(services.conversation(), target.entry()).orElse(null);
    if (capability == null) {
      call(clientRequest);
      return;
    }
    runCancellably(
        clientRequest,
        () -> {
          clientRequest.reserve(
              Json.estimateMemory(arguments) + ConversationWorkspaces.memoryFor(target.item()));
          clientRequest.answer(
              workspaces.call(target.entry(), target.item(), capability, arguments));
        });
  }

  /** Cancelling a task interrupts its thread only while the task runs, and that severs the call. */
  private static void runCancellably(ClientRequest clientRequest, Runnable work) {
    FutureTask<Void> task =
        new FutureTask<>(
            () ->
                clientRequest.runGuarded(
                    () -> {
                      try {
                        work.run();
                      } catch (RpcException noRoom) {
                        clientRequest.failAsToolResult(noRoom);
                      }
                    }),
            null);
    clientRequest.onCancel(() -> task.cancel(true));
    task.run();
  }
}
