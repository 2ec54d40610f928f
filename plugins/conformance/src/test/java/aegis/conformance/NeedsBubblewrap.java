package aegis.conformance;

import java.io.IOException;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Skips a test where the template's rung cannot run, except in CI. */
@Retention(RetentionPolicy.RUNTIME)
@ExtendWith(NeedsBubblewrap.Condition.class)
@interface NeedsBubblewrap {
  final class Condition implements ExecutionCondition {
    @Override
    public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
      return "1".equals(System.getenv("AEGIS_REQUIRE_LIVE")) || works()
          ? ConditionEvaluationResult.enabled(null)
          : ConditionEvaluationResult.disabled(
              "bubblewrap is not installed, or may not make a user namespace");
    }

    private static boolean works() {
      try {
        ProcessBuilder command =
            new ProcessBuilder("bwrap", "--unshare-user", "--ro-bind", "/", "/", "true");
        return command.start().onExit().join().exitValue() == 0;
      } catch (IOException absent) {
        return false;
      }
    }
  }
}
