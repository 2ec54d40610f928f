package aegis.conformance.cases;

import aegis.conformance.trial.CheckRun;
import aegis.spi.Feature;
import java.util.List;

/** A promise, the features that testing it needs, and the test. */
public record CheckDefinition(String name, List<Feature> needs, Body body) {
  /** Returns if the promise was kept, and otherwise throws. */
  public interface Body {
    void run(CheckRun trial) throws Exception;
  }

  static CheckDefinition of(String name, Body body, Feature... needs) {
    return new CheckDefinition(name, List.of(needs), body);
  }
}
