package aegis.conformance;

import aegis.conformance.cases.CheckDefinition;
import aegis.conformance.trial.CheckRun;
import aegis.conformance.trial.InconclusiveException;
import aegis.conformance.trial.KitHost;
import aegis.conformance.trial.ViolationException;
import aegis.spi.Feature;
import java.util.List;

/** One promise of a rung, ready to be tested. */
public final class Check {
  private final String group;
  private final CheckDefinition definition;
  private final KitHost lab;

  Check(String group, CheckDefinition definition, KitHost lab) {
    this.group = group;
    this.definition = definition;
    this.lab = lab;
  }

  /** Returns a word for the kind of promise, such as {@code lifetime}. */
  public String group() {
    return group;
  }

  /** Returns the promise, as a sentence that no other check has. */
  public String name() {
    return definition.name();
  }

  /**
   * Tests the promise. Whatever the rung does comes back as a result, not as an exception. The
   * checks of one kit take turns, so that none sees what another left.
   */
  public Result run() {
    List<String> lacking =
        definition.needs().stream()
            .filter(need -> !lab.features().contains(need))
            .map(Feature::name)
            .toList();
    if (!lacking.isEmpty()) {
      return Result.skip("the rung does not offer " + String.join(" or ", lacking) + " here");
    }
    synchronized (lab) {
      try (CheckRun trial = new CheckRun(lab)) {
        definition.body().run(trial);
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
