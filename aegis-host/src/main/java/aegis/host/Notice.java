package aegis.host;

import java.util.Optional;

/** A refusal or a failure that the operator should hear of. Keep it from the agent. */
public final class Notice {
  private final String tool;
  private final String text;

  Notice(String tool, String text) {
    this.tool = tool;
    this.text = text;
  }

  /** Returns the subject and the cause, with the fix if one is known. */
  public String text() {
    return text;
  }

  /**
   * Returns the name of the tool, if this is about one of its calls. The {@link CallReport} of that
   * call then says the same.
   */
  public Optional<String> tool() {
    return tool.isEmpty() ? Optional.empty() : Optional.of(tool);
  }

  @Override
  public String toString() {
    return text;
  }
}
