package aegis.e2e.faults;

import static aegis.e2e.faults.TestTool.Kind.COLD;
import static aegis.e2e.faults.TestTool.Kind.DEADLINE;
import static aegis.e2e.faults.TestTool.Kind.FALLBACK;
import static aegis.e2e.faults.TestTool.Kind.SERVER;
import static aegis.e2e.faults.TestTool.Kind.WARM;

import java.util.stream.Stream;

/** The rungs that the test calls, and the kinds of tool on each. */
enum TestRung {
  PROCESS("process", "rung-process", 4400, WARM, COLD, DEADLINE, SERVER),
  LANDLOCK("process-landlock", "rung-process", 500, WARM, COLD, DEADLINE, SERVER),
  CONTAINER("container", "rung-container", 80, WARM, COLD, DEADLINE, SERVER, FALLBACK),
  GVISOR("gvisor", "rung-gvisor", 15, WARM, COLD, DEADLINE, SERVER, FALLBACK),
  MICROVM("microvm-emulated", "rung-microvm", 1, COLD, DEADLINE);

  final String id;
  final String plugin;

  /** Its share of the traffic. A rung whose sandboxes cost more gets less. */
  final int weight;

  @SuppressWarnings("ImmutableEnumChecker") // The array never leaves this class.
  private final TestTool.Kind[] kinds;

  TestRung(String id, String plugin, int weight, TestTool.Kind... kinds) {
    this.id = id;
    this.plugin = plugin;
    this.weight = weight;
    this.kinds = kinds;
  }

  Stream<TestTool> tools() {
    return Stream.of(kinds).map(kind -> new TestTool(kind, this));
  }
}
