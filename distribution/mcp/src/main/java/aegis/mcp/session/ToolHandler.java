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

/** Lists and calls tools: commands and those of servers alike. */
final class ToolHandler {
  private final CommandRunner commands;
  private final SessionServices services;
  private final Catalog catalog;
  private final Upstreams upstreams;

  ToolHandler(SessionServices services, Upstreams upstreams, CommandRunner commands) {
    this.commands = commands;
    this.services = services;
    this.upstreams = upstreams;
    catalog = services.catalog();
  }

  /** It blocks. The conversation takes no label from this: all of it is the config's or pinned. */
  void list(ClientRequest inquiry) {
    catalog.refresh();
    Map<Upstream, CompletableFuture<ConnectedServer>> asked =
        upstreams.gather(ListKind.TOOLS, upstream -> upstream.prepare(inquiry, true));
    ToolNames names = catalog.names();
    ObjectNode result = Json.object();
    ArrayNode tools = result.putArray("tools");
    for (CatalogEntry offering : catalog.offerings()) {
      if (!offering.tool().isMcp()) {
        Optional.ofNullable(names.name(offering, ""))
            .map(offering.schema()::definition)
            .ifPresent(tools::add);
        continue;
      }
      Upstream upstream = upstreams.of(offering);
      boolean starting =
          !upstream.isUp() && asked.containsKey(upstream) && !asked.get(upstream).isDone();
      (starting ? pinned(offering) : upstream.pinned().visible())
          .forEach(
              (item, definition) -> {
                String name = names.name(offering, item);
                if (name != null) {
                  tools.add(shown(definition, name, inquiry));
                }
              });
    }
    inquiry.answer(result);
  }

  private static Map<String, ObjectNode> pinned(CatalogEntry server) {
    return ObservedTools.of("", server.pins().map(Pins::tools).orElse(List.of())).tools();
  }

  private static ObjectNode shown(ObjectNode definition, String name, ClientRequest inquiry) {
    ObjectNode shown = Json.shallowCopy(definition).put("name", name);
    if (!inquiry.isModern() && !ListKind.isObjectSchema(shown.path("outputSchema"))) {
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
    CatalogEntry offering = target.offering();
    if (!offering.tool().isMcp()) {
      return offering.schema().definition(name).path("inputSchema");
    }
    ObjectNode visible = upstreams.of(offering).pinned().visible().get(target.item());
    return (visible != null ? visible : pinned(offering).getOrDefault(target.item(), Json.object()))
        .path("inputSchema");
  }

  void call(ClientRequest inquiry) {
    String name = inquiry.request().text("name");
    JsonNode arguments = inquiry.request().params().path("arguments");
    if (!arguments.isObject() && !arguments.isMissingNode() && !arguments.isNull()) {
      throw RpcException.invalidParams("The arguments must be an object");
    }
    ToolNames.Target target = catalog.names().target(name);
    if (target == null) {
      seek(inquiry, name, catalog.candidates(name).iterator(), null);
    } else {
      call(inquiry, target);
    }
  }

  private void call(ClientRequest inquiry, ToolNames.Target target) {
    if (target.offering().tool().isMcp()) {
      Upstream upstream = upstreams.of(target.offering());
      upstream.whenReady(
          inquiry, server -> relay(inquiry, upstream, server, target.item()), inquiry::failVisibly);
    } else {
      services.later(inquiry, () -> run(inquiry, target.offering()));
    }
  }

  /** A client may call before it lists, when a server has never been seen. */
  private void seek(
      ClientRequest inquiry,
      String name,
      Iterator<CatalogEntry> candidates,
      @Nullable RpcException failure) {
    if (!candidates.hasNext()) {
      services.later(inquiry, () -> lastResort(inquiry, name, failure));
      return;
    }
    Upstream upstream = upstreams.of(candidates.next());
    upstream.whenReady(
        inquiry,
        server -> {
          ToolNames.Target target = catalog.names().target(name);
          if (target != null && target.offering().equals(upstream.offering())) {
            relay(inquiry, upstream, server, target.item());
          } else {
            seek(inquiry, name, candidates, failure);
          }
        },
        unavailable -> seek(inquiry, name, candidates, unavailable));
  }

  private void lastResort(ClientRequest inquiry, String name, @Nullable RpcException failure) {
    catalog.refresh();
    ToolNames.Target target = catalog.names().target(name);
    if (target != null) {
      call(inquiry, target);
    } else if (failure != null) {
      inquiry.failVisibly(failure);
    } else {
      throw unknown(name);
    }
  }

  private static RpcException unknown(String name) {
    return RpcException.invalidParams("Unknown tool: " + UntrustedText.quoted(name));
  }

  private void relay(
      ClientRequest inquiry, Upstream upstream, ConnectedServer server, String item) {
    String name = inquiry.request().text("name");
    String operation = Protocol.CALL_TOOL + " " + item;
    PinnedTools pinned = upstream.pinned();
    if (!pinned.visible().containsKey(item)) {
      upstreams.reconsider(upstream);
    }
    if (pinned.visible().containsKey(item)) {
      RpcMessage request = inquiry.request().copy();
      request.params().put("name", item);
      RelayedRequest.start(server, inquiry, request, operation);
    } else if (pinned.withholds(item)) {
      String why =
          "the tool \"%s\" is withheld, since it is new or has changed. Only the operator can"
              + " approve it";
      inquiry.failVisibly(server.refuse(operation, why.formatted(name)));
    } else {
      throw unknown(name);
    }
  }

  private void run(ClientRequest inquiry, CatalogEntry offering) {
    JsonNode arguments = inquiry.request().params().path("arguments");
    inquiry.reserve(Json.weight(arguments));
    Request request;
    try {
      request = offering.schema().request(arguments);
    } catch (IllegalArgumentException e) {
      services
          .conversation()
          .refused(offering.name(), Protocol.CALL_TOOL, "an argument has the wrong type");
      inquiry.answer(ToolResult.error(String.valueOf(e.getMessage())));
      return;
    }
    Capability capability = catalog.capability(services.conversation(), offering).orElse(null);
    if (capability == null) {
      call(inquiry);
      return;
    }
    // Cancelling a task interrupts its thread only while the task runs, and that severs the call.
    FutureTask<Void> task =
        new FutureTask<>(
            () ->
                inquiry.attempt(
                    () -> {
                      try {
                        commands.run(
                            offering.tool(),
                            services.conversation(),
                            capability,
                            request,
                            inquiry::answer);
                      } catch (RpcException noRoom) {
                        inquiry.failVisibly(noRoom);
                      }
                    }),
            null);
    inquiry.onCancel(() -> task.cancel(true));
    task.run();
  }
}
