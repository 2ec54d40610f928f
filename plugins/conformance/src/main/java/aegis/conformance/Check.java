package aegis.conformance;

import aegis.conformance.cases.CheckDefinition;
import aegis.conformance.harness.CheckRun;
import aegis.conformance.harness.InconclusiveException;
import aegis.conformance.harness.KitHost;
import aegis.conformance.harness.ViolationException;
import aegis.spi.Feature;
import java.util.List;

/** A test of one promise that a rung makes. */
public final class Check {
  private final String group;
  private final CheckDefinition definition;
  private final KitHost kitHost;

  Check(String group, CheckDefinition definition, KitHost kitHost) {
    this.group = group;
    this.definition = definition;
    this.kitHost = kitHost;
  }

  /** Returns the name of the check's group, such as {@code lifetime}. */
  public String group() {
    return group;
  }

  /** Returns the promise, as a sentence that is unique among the checks. */
  public String name() {
    return definition.name();
  }

  /**
   * Tests the promise. Any failure of the rung is returned as a result, and is never thrown. The
   * checks of one kit run one at a time, so that they cannot interfere with each other.
   */
  public Result run() {
    List<String> lacking =
        definition.needs().stream()
            .filter(need -> !kitHost.features().contains(need))
            .map(Feature::name)
            .toList();
    if (!lacking.isEmpty()) {
      return Result.skip("the rung does not offer " + String.join(" or ", lacking) + " here");
    }
    synchronized (kitHost) {
      try (CheckRun run = new CheckRun(kitHost)) {
        definition.body().run(run);
        return Result.pass();
      } catch (InconclusiveException e) {
        return Result.skip(String.valueOf(e.getMessage()));
      } catch (ViolationException e) {
        return Result.fail(String.valueOf(e.getMessage()));
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        return Result.fail("the check was interrupted");
      } catch (Exception e) {
        return Result.fail("the check could not finish: " + e);
      }
    }
  }

  @Override
  public String toString() {
    return group + ": " + name();
  }
}
