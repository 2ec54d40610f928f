package aegis.e2e.faults;

import java.io.IOException;

/** The config is cut off in the middle. The last one that could be parsed must stay in force. */
final class UnparsableConfig implements Fault {
  private final Round round;

  UnparsableConfig(Round round) {
    this.round = round;
  }

  @Override
  public void inject() throws Exception {
    round.bed.config.setParsable(false);
    round.outlastDeadlines();
  }

  @Override
  public void lift() throws IOException {
    round.bed.config.setParsable(true);
  }

  @Override
  public String toString() {
    return "the config cannot be parsed";
  }
}
