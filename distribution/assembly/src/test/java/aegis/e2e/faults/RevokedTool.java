package aegis.e2e.faults;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;

/** A running tool is removed from the config, or loses the folder that it writes heartbeats to. */
final class RevokedTool implements Fault {
  enum Edit {
    REMOVE,
    NARROW
  }

  private final FaultRound round;
  private final Edit kind;
  private final TestCall victim;
  private final Consumer<ObjectNode> edit = this::edit;

  RevokedTool(FaultRound round, Edit kind) throws Exception {
    this.round = round;
    this.kind = kind;
    victim = round.startVictim(round.pick(round.testbed.mainTools()));
  }

  private void edit(ObjectNode tools) {
    String name = victim.tool().name();
    if (kind == Edit.REMOVE) {
      tools.remove(name);
    } else if (tools.get(name) instanceof ObjectNode tool) {
      tool.remove("write");
    }
  }

  @Override
  public void inject() throws Exception {
    round.testbed.config.apply(edit);
    round.expectRevoked(List.of(victim), victim.tool());
  }

  @Override
  public void lift() throws IOException {
    round.testbed.config.undo(edit);
  }

  @Override
  public String toString() {
    return kind + " " + victim.tool();
  }
}
