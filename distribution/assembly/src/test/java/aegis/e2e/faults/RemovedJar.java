package aegis.e2e.faults;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;

/** The jar of a rung is deleted while tools run on it, and a copy is put back later. */
final class RemovedJar implements Fault {
  private final FaultRound round;
  private final TestRung rung;
  private final Path jar;
  private final Path copy;
  private final List<TestTool> fallbacks = new ArrayList<>();
  private final List<TestCall> victims = new ArrayList<>();

  RemovedJar(FaultRound round) throws Exception {
    this.round = round;
    rung = round.pick(round.testbed.rungs);
    jar = round.testbed.here.distribution().jar(rung.plugin);
    copy = Files.copy(jar, round.testbed.here.path("removed.jar"));
    for (TestTool tool : rung.tools().toList()) {
      if (tool.kind() != TestTool.Kind.DEADLINE) {
        victims.add(round.startVictim(tool));
      }
      if (tool.kind() == TestTool.Kind.FALLBACK) {
        fallbacks.add(tool);
      }
    }
  }

  @Override
  public void inject() throws Exception {
    Files.delete(jar);
    round.expectRevoked(victims, new TestTool(TestTool.Kind.COLD, rung));
    if (round.isLogWritable() && round.testbed.config.isParsable()) {
      round.testbed.awaitServed(fallbacks, Timing.MAX_WAIT);
    }
  }

  @Override
  public void lift() throws IOException {
    Files.move(copy, jar, StandardCopyOption.ATOMIC_MOVE);
  }

  @Override
  public String toString() {
    return "the jar of " + rung.id + " is gone";
  }
}
