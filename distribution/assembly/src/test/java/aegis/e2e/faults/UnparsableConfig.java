package aegis.e2e.faults;

import java.io.IOException;

/** The config is cut off in the middle. The last one that could be parsed must stay in force. */
final class UnparsableConfig implements Fault {
  private final FaultRound round;

  UnparsableConfig(FaultRound round) {
    this.round = round;
  }

  @Override
  public void inject() throws Exception {
    round.testbed.config.setParsable(false);
    round.outlastDeadlines();
  }

  @Override
  public void lift() throws IOException {
    round.testbed.config.setParsable(true);
  }

  @Override
  public String toString() {
    return "the config cannot be parsed";
  }
}
