package aegis.conformance.cases;

import aegis.conformance.harness.CheckRun;
import aegis.spi.Feature;
import java.util.List;

/** A check's name, the rung features that it needs, and its code. */
public record CheckDefinition(String name, List<Feature> needs, Body body) {
  /** Returns if the promise was kept, and otherwise throws. */
  public interface Body {
    void run(CheckRun run) throws Exception;
  }

  static CheckDefinition of(String name, Body body, Feature... needs) {
    return new CheckDefinition(name, List.of(needs), body);
  }
}
