package aegis.tools;

import java.time.Duration;

/** Is told of each call that ends, before its caller is. It must not block. */
@FunctionalInterface
public interface CallListener {
  /**
   * Takes only values from a small set, so they can be the tags of a metric.
   *
   * @param tool the key in the config, or an empty string if the model named no tool of it
   * @param outcome {@code ok}, {@code error} or {@code cancelled}
   * @param elapsed the time since the call was made, with any wait for approval
   */
  void callEnded(String tool, String outcome, Duration elapsed);
}
