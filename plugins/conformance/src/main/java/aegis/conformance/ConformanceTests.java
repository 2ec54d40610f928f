package aegis.conformance;

import java.util.stream.Stream;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * Makes each check a test, for JUnit 5.9 or later. Extend it in a test class. A rung that is
 * missing or unusable fails, and a skipped check is aborted with its reason.
 */
public abstract class ConformanceTests {
  /** For subclasses. */
  protected ConformanceTests() {}

  /** Returns a new kit for the rung under test. It is closed after the last check. */
  protected abstract Conformance conformance();

  /** Returns a test for each check. JUnit calls this, and closes the stream. */
  @TestFactory
  public final Stream<DynamicTest> theRungKeepsItsPromises() {
    Conformance kit = conformance();
    return kit.checks().stream()
        .map(check -> DynamicTest.dynamicTest(check.toString(), () -> judge(check)))
        .onClose(kit::close);
  }

  private static void judge(Check check) {
    Result result = check.run();
    Assumptions.assumeFalse(result.skipped(), result.detail());
    if (result.failed()) {
      Assertions.fail(check + ": " + result.detail());
    }
  }
}
