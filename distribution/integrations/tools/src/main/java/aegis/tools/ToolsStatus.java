package aegis.tools;

import aegis.mcp.EmbeddedGateway;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/** The state of {@link ConfiguredTools} at one moment, for the operator. Immutable. */
public final class ToolsStatus {
  private final List<String> offered;
  private final List<String> revoked;
  private final Map<String, String> problems;
  private final int conversations;
  private final int calls;

  ToolsStatus(EmbeddedGateway gateway, int conversations, int calls) {
    offered = gateway.offered();
    revoked = gateway.revoked();
    problems = Collections.unmodifiableMap(gateway.problems());
    this.conversations = conversations;
    this.calls = calls;
  }

  /** Returns the keys of the config's tools that can run. */
  public List<String> offered() {
    return offered;
  }

  /** Returns the keys of the tools that {@code aegis revoke} has taken away. */
  public List<String> revoked() {
    return revoked;
  }

  /** Returns, by its key, the cause and the fix for each other tool that cannot run. */
  public Map<String, String> problems() {
    return problems;
  }

  /** Returns the number of conversations that have begun and have not been ended. */
  public int conversations() {
    return conversations;
  }

  /** Returns the number of calls that run or wait. */
  public int calls() {
    return calls;
  }
}
