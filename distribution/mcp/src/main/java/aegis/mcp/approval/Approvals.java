package aegis.mcp.approval;

import aegis.host.config.ConfigException;
import aegis.mcp.catalog.ToolNames;
import aegis.mcp.client.ClientRequest;
import aegis.mcp.relay.SessionServices;
import aegis.mcp.users.StoredLabel;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.Protocol;
import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.UntrustedText;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.UncheckedIOException;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The calls that wait for the operator. Only the control socket leads to {@link #decide}, so no
 * client can approve a call. A call is decided by whoever removes it from the table.
 */
public final class Approvals {
  /** How often {@link #tick} is to run. */
  public static final Duration INTERVAL = Duration.ofSeconds(1);

  private static final int MAX_PER_CONVERSATION = 64;
  private static final int MAX_ARGUMENT_BYTES = 4 << 20;
  private static final SecureRandom RANDOM = new SecureRandom();

  /** The keys of {@code _meta} that the gateway takes for itself. */
  private static final List<String> GATEWAYS_META =
      List.of(
          Protocol.VERSION,
          Protocol.CAPABILITIES,
          Protocol.CLIENT,
          Protocol.LOG_LEVEL,
          Protocol.PROGRESS_TOKEN);

  private record Waiting(
      String id,
      SessionServices services,
      ClientRequest request,
      ToolNames.Target target,
      Runnable proceed,
      Instant deadline) {
    String operation() {
      return (Protocol.CALL_TOOL + " " + target.item()).strip();
    }

    String tool() {
      return target.entry().name();
    }
  }

  private final Map<String, Waiting> waiting = new ConcurrentHashMap<>();

  /** Holds a call back. If the operator allows it, {@code proceed} runs on another thread. */
  public void ask(
      SessionServices services, ClientRequest request, ToolNames.Target target, Runnable proceed) {
    Waiting call =
        new Waiting(
            "%010x".formatted(RANDOM.nextLong() >>> 24),
            services,
            request,
            target,
            proceed,
            Instant.now().plus(target.entry().tool().gateway().approvalTime()));
    String conversation = services.conversation().name();
    if (Json.length(request.request().params()) > MAX_ARGUMENT_BYTES) {
      refuse(
          call,
          "the call needs the operator's approval, and its arguments are larger than the 4MiB that"
              + " can be shown");
    } else if (waiting.values().stream()
            .filter(other -> other.services().conversation().name().equals(conversation))
            .count()
        >= MAX_PER_CONVERSATION) {
      refuse(
          call, MAX_PER_CONVERSATION + " calls already wait for the operator. Wait for one to end");
    } else {
      waiting.put(call.id(), call);
      request.onCancel(
          () -> {
            if (waiting.remove(call.id()) != null) {
              services
                  .conversation()
                  .refused(
                      call.tool(),
                      call.operation(),
                      "it was withdrawn while it waited for approval");
            }
          });
      services
          .notices()
          .report(
              "a call of %s by %s waits for approval as %s. See: aegis approvals list"
                  .formatted(
                      UntrustedText.quoted(request.request().text("name")),
                      conversation,
                      call.id()));
      request.reportWaiting();
    }
  }

  private static JsonNode arguments(Waiting call) {
    JsonNode given = call.request().request().params().path("arguments");
    return given.isObject() ? given : Json.object();
  }

  /** Returns what else of the request a server would get, such as the input of a retry. */
  private static ObjectNode otherParams(Waiting call) {
    ObjectNode others =
        call.request().request().copy().params().remove(List.of("name", "arguments"));
    if (others.get("_meta") instanceof ObjectNode meta && meta.remove(GATEWAYS_META).isEmpty()) {
      others.remove("_meta");
    }
    return others;
  }

  public int count() {
    return waiting.size();
  }

  /** Describes each call, the most urgent first. The label is the conversation's at this moment. */
  public List<ObjectNode> list(boolean withArguments) {
    return waiting.values().stream()
        .sorted(Comparator.comparing(Waiting::deadline))
        .map(
            call -> {
              ObjectNode json =
                  Json.object()
                      .put("id", call.id())
                      .put("tool", call.tool())
                      .put("name", call.request().request().text("name"))
                      .put("conversation", call.services().conversation().name())
                      .put("user", call.services().caller().user())
                      .put(
                          "secondsLeft",
                          Duration.between(Instant.now(), call.deadline()).toSeconds());
              json.set("label", StoredLabel.toJson(call.services().conversation().label()));
              if (withArguments) {
                json.set("arguments", arguments(call));
                json.set("otherParams", otherParams(call));
              }
              return json;
            })
        .toList();
  }

  /**
   * Decides a call, and tells whether one waited under this id.
   *
   * @throws ConfigException if the decision cannot be audited; the call is then denied
   */
  public boolean decide(String id, boolean allow) {
    Waiting call = waiting.remove(id);
    if (call == null) {
      return false;
    }
    if (!allow) {
      refuse(call, "the operator denied this call");
    }
    try {
      call.services()
          .conversation()
          .recordOperator(call.tool(), (allow ? "allow " : "deny ") + id + " " + call.operation());
    } catch (UncheckedIOException e) {
      if (allow) {
        refuse(call, "the call's approval could not be audited");
      }
      throw new ConfigException(
          "the call is denied, and that could not be audited: " + e.getMessage(), e);
    }
    if (allow) {
      call.request().markApproved(call.target());
      call.services().runAsync(call.request(), call.proceed());
    }
    return true;
  }

  /**
   * Denies the calls that are overdue or have lost their tool, and reports progress for the rest.
   */
  public void tick() {
    for (Waiting call : waiting.values()) {
      if (Instant.now().isAfter(call.deadline())) {
        end(call, "the operator did not approve this call in time");
      } else if (!call.services().catalog().offers(call.target().entry())
          || !call.services().caller().mayUse(call.tool())) {
        end(call, "the tool was changed or removed while the call waited for approval");
      } else {
        call.request().reportWaiting();
      }
    }
  }

  public void denyAll(String why) {
    waiting.values().forEach(call -> end(call, why));
  }

  private void end(Waiting call, String why) {
    if (waiting.remove(call.id()) != null) {
      refuse(call, why);
    }
  }

  private static void refuse(Waiting call, String why) {
    call.services().conversation().refused(call.tool(), call.operation(), why);
    call.request().failAsToolResult(RpcException.refused(why).reported());
  }
}
