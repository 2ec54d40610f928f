package aegis.e2e.faults;

import java.time.Duration;
import java.util.Locale;

/** An entry of the config. Each runs the program in {@code src/test/faults/tool.c}. */
record TestTool(Kind kind, TestRung rung) {
  static final Duration SHORT_LIMIT = Duration.ofMillis(1500);
  private static final Duration LONG_LIMIT = Duration.ofMinutes(30);

  enum Kind {
    /** A command whose sandboxes are prepared ahead. */
    WARM,
    /** A command whose sandbox is made for the call. */
    COLD,
    /** A command with a short time limit. */
    DEADLINE,
    /** An MCP server. */
    SERVER,
    /** A command that lists {@code process} as its second rung. */
    FALLBACK
  }

  String name() {
    return kind.name().toLowerCase(Locale.ROOT) + "-" + rung.id;
  }

  /** Returns the name by which a client calls it. */
  String offeredName() {
    return kind == Kind.SERVER ? name() + "__run" : name();
  }

  Duration timeLimit() {
    return kind == Kind.DEADLINE ? SHORT_LIMIT : LONG_LIMIT;
  }

  @Override
  public String toString() {
    return name();
  }
}
