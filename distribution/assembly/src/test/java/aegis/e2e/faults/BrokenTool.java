package aegis.e2e.faults;

import static aegis.e2e.faults.ConfigFile.SPARE;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.function.Consumer;

/** One tool of the config is broken, and then another is removed or narrowed. */
final class BrokenTool implements Fault {
  private enum Defect {
    MISSING_FOLDER,
    MISSING_PROGRAM,
    UNKNOWN_RUNG,
    UNKNOWN_KEY
  }

  private final Testbed testbed;
  private final Defect defect;
  private final RevokedTool revocation;
  private final Consumer<ObjectNode> edit = this::edit;

  BrokenTool(FaultRound round) throws Exception {
    testbed = round.testbed;
    defect = round.pick(List.of(Defect.values()));
    revocation = new RevokedTool(round, round.pick(List.of(RevokedTool.Edit.values())));
  }

  private void edit(ObjectNode tools) {
    ObjectNode spare = tools.withObjectProperty(SPARE);
    switch (defect) {
      case MISSING_FOLDER -> {}
      case MISSING_PROGRAM -> spare.put("command", "./missing");
      case UNKNOWN_RUNG -> spare.put("rung", "missing");
      case UNKNOWN_KEY -> spare.put("raed", SPARE);
    }
  }

  @Override
  public void inject() throws Exception {
    if (defect == Defect.MISSING_FOLDER) {
      Files.delete(testbed.here.path(SPARE));
    }
    testbed.config.apply(edit);
    revocation.inject();
  }

  @Override
  public void lift() throws IOException {
    testbed.here.mkdir(SPARE);
    testbed.config.undo(edit);
    revocation.lift();
  }

  @Override
  public String toString() {
    return revocation + " beside a tool with " + defect;
  }
}
