package aegis.cli.relay;

import aegis.daemon.StepLink;
import aegis.workspace.RunningStep;
import aegis.workspace.StepResult;
import java.io.OutputStream;

/** A step that runs in this process. */
public final class LocalStep implements StepLink {
  private final RunningStep step;

  public LocalStep(RunningStep step) {
    this.step = step;
  }

  @Override
  public OutputStream stdin() {
    return step.stdin();
  }

  @Override
  public void signal(int number) {
    step.signal(number);
  }

  @Override
  public void resize(int rows, int columns) {
    step.resize(rows, columns);
  }

  @Override
  public void kill() {
    step.kill();
  }

  @Override
  public Summary await(OutputStream stdout, OutputStream stderr) throws InterruptedException {
    OutputForwarder output = new OutputForwarder(stdout, stderr);
    output.start(step.stdout(), step.stderr());
    StepResult result = step.await();
    output.await();
    return new Summary(
        result.status(),
        result.kind() == StepResult.Kind.COMPLETED,
        result.message(),
        result.notes());
  }
}
