package aegis.conformance;

import java.util.stream.Stream;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * Runs each check as a test, for JUnit 5.9 or later. Extend it in a test class. The tests fail if
 * the rung is missing or unusable, and a skipped check is aborted with its reason.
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
        .map(check -> DynamicTest.dynamicTest(check.toString(), () -> runAsTest(check)))
        .onClose(kit::close);
  }

  private static void runAsTest(Check check) {
    Result result = check.run();
    Assumptions.assumeFalse(result.skipped(), result.detail());
    if (result.failed()) {
      Assertions.fail(check + ": " + result.detail());
    }
  }
}
