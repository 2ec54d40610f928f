package aegis.mcp.session;

import aegis.api.Capability;
import aegis.api.Request;
import aegis.mcp.approval.Approvals;
import aegis.mcp.catalog.Catalog;
import aegis.mcp.catalog.CatalogEntry;
import aegis.mcp.catalog.ToolNames;
import aegis.mcp.client.ClientRequest;
import aegis.mcp.command.CommandRunner;
import aegis.mcp.command.ToolResult;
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
  private final Approvals approvals;
  private final Upstreams upstreams;
  private final ConversationWorkspaces workspaces;

  ToolHandler(
      SessionServices services,
      Upstreams upstreams,
      CommandRunner commands,
      ConversationWorkspaces workspaces,
      Approvals approvals) {
    this.approvals = approvals;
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
      if (!services.caller().mayUse(entry.name())) {
        continue;
      }
      if (!entry.tool().isMcp()) {
        for (String item : entry.ownItems()) {
          Optional.ofNullable(names.name(entry, item))
              .filter(name -> entry.tool().gateway().offers(item))
              .ifPresent(name -> tools.add(entry.definition(item, name)));
        }
        continue;
      }
      Upstream upstream = upstreams.of(entry);
      boolean hasListed =
          upstream.isUp() || (asked.containsKey(upstream) && asked.get(upstream).isDone());
      (hasListed ? upstream.pinned().visible() : upstream.pinned().listFromPins())
          .forEach(
              (item, definition) -> {
                String name = names.name(entry, item);
                if (name != null && entry.tool().gateway().offers(item)) {
                  tools.add(shown(definition, name, clientRequest));
                }
              });
    }
    clientRequest.answer(result);
  }

  private static Map<String, ObjectNode> pinned(CatalogEntry server) {
    return PinnedTools.toolsOf(server.pins().orElse(null));
  }

  private boolean isOffered(ToolNames.Target target) {
    return services.caller().mayUse(target.entry().name())
        && target.entry().tool().gateway().offers(target.item());
  }

  /** To the agent, a tool that is denied looks like one that does not exist. */
  private void requireOffered(ClientRequest clientRequest, ToolNames.Target target) {
    if (!isOffered(target)) {
      String reason =
          services.caller().mayUse(target.entry().name())
              ? "only or deny leaves it out"
              : "it is not among the user's tools";
      services
          .conversation()
          .refused(
              target.entry().name(), (Protocol.CALL_TOOL + " " + target.item()).strip(), reason);
      throw unknown(clientRequest.request().text("name")).reported();
    }
    clientRequest.setTool(target.entry().name());
  }

  /** Tells whether the call has been held back. If it is then allowed, it is routed anew. */
  private boolean awaitsApproval(ClientRequest clientRequest, ToolNames.Target target) {
    boolean waits =
        target.entry().tool().gateway().needsApproval(target.item())
            && !clientRequest.isApprovedFor(target);
    if (waits) {
      approvals.ask(
          services,
          clientRequest,
          target,
          () -> {
            // The user may have gained tags at another gateway during the wait.
            services.loadLabel();
            call(clientRequest);
          });
    }
    return waits;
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
    if (target == null || !isOffered(target)) {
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
      searchServers(
          clientRequest,
          name,
          catalog.candidates(name).stream()
              .filter(server -> services.caller().mayUse(server.name()))
              .iterator(),
          null);
    } else {
      call(clientRequest, target);
    }
  }

  private void call(ClientRequest clientRequest, ToolNames.Target target) {
    requireOffered(clientRequest, target);
    if (target.entry().tool().isMcp()) {
      Upstream upstream = upstreams.of(target.entry());
      upstream.whenReady(
          clientRequest,
          server -> relay(clientRequest, upstream, server, target.item()),
          clientRequest::failAsToolResult);
    } else if (awaitsApproval(clientRequest, target)) {
      return;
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
    ToolNames.Target target = new ToolNames.Target(upstream.entry(), item);
    requireOffered(clientRequest, target);
    PinnedTools pinned = upstream.pinned();
    if (!pinned.visible().containsKey(item)) {
      upstreams.applyApproval(upstream);
    }
    if (pinned.visible().containsKey(item)) {
      if (!RelayedRequest.resumes(server, clientRequest) && awaitsApproval(clientRequest, target)) {
        return;
      }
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
    Capability capability = services.capability(entry).orElse(null);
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
    Capability capability = services.capability(target.entry()).orElse(null);
    if (capability == null) {
      call(clientRequest);
      return;
    }
    runCancellably(
        clientRequest,
        () -> {
          clientRequest.reserve(
              Json.estimateMemory(arguments) + ConversationWorkspaces.memoryFor(target.item()));
          ObjectNode result = workspaces.call(target.entry(), target.item(), capability, arguments);
          // The operator may have declassified the conversation meanwhile.
          services.conversation().receive(target.entry().tool().label());
          clientRequest.answer(result);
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
