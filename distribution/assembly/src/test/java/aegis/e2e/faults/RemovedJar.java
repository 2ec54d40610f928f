package aegis.e2e.faults;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;

/** The jar of a rung is deleted while tools run on it, and a copy is put back later. */
final class RemovedJar implements Fault {
  private final Round round;
  private final Rung rung;
  private final Path jar;
  private final Path copy;
  private final List<Tool> fallbacks = new ArrayList<>();
  private final List<Call> victims = new ArrayList<>();

  RemovedJar(Round round) throws Exception {
    this.round = round;
    rung = round.pick(round.bed.rungs);
    jar = round.bed.here.distribution().jar(rung.plugin);
    copy = Files.copy(jar, round.bed.here.path("removed.jar"));
    for (Tool tool : rung.tools().toList()) {
      if (tool.kind() != Tool.Kind.DEADLINE) {
        victims.add(round.startVictim(tool));
      }
      if (tool.kind() == Tool.Kind.FALLBACK) {
        fallbacks.add(tool);
      }
    }
  }

  @Override
  public void inject() throws Exception {
    Files.delete(jar);
    round.expectRevoked(victims, new Tool(Tool.Kind.COLD, rung));
    if (round.isLogWritable() && round.bed.config.isParsable()) {
      round.bed.awaitServed(fallbacks, Timing.MAX_WAIT);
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
