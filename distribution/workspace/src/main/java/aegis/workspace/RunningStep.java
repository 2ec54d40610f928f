package aegis.workspace;

import aegis.workspace.channel.StepFrame;
import java.io.InputStream;
import java.io.OutputStream;

/**
 * A step with live streams. They are bounded, so read both {@link #stdout} and {@link #stderr}.
 * Both end when the command exits; what a background process writes after that is dropped. It is
 * safe for concurrent use.
 */
public final class RunningStep implements AutoCloseable {
  private final StepSupervisor supervisor;

  RunningStep(StepSupervisor supervisor) {
    this.supervisor = supervisor;
  }

  /** Returns the step's input, unbuffered. Closing it gives the step end of file. */
  public OutputStream stdin() {
    return supervisor.stdin();
  }

  /** Returns the step's standard output. Closing it gives the step a broken pipe. */
  public InputStream stdout() {
    return supervisor.slot().stdout();
  }

  /** Returns the step's standard error. */
  public InputStream stderr() {
    return supervisor.slot().stderr();
  }

  /**
   * Sends a signal to the step's process group, by its Linux number.
   *
   * @throws IllegalArgumentException unless the number is from 1 to 64
   */
  public void signal(int number) {
    if (number < 1 || number > 64) {
      throw new IllegalArgumentException("there is no signal " + number);
    }
    supervisor.sendLater(StepFrame.SIGNAL, number);
  }

  /**
   * Sets the size of the step's terminal, if it has one.
   *
   * @throws IllegalArgumentException unless the sizes are from 1 to 65535
   */
  public void resize(int rows, int columns) {
    Step.requireSize(rows, columns);
    supervisor.sendLater(StepFrame.RESIZE, rows << 16 | columns);
  }

  /** Waits for the step to end. The result holds no output; the streams carried it. */
  public StepResult await() throws InterruptedException {
    return supervisor.await();
  }

  /**
   * Has the step killed, and does not wait. If it is not dead within two seconds, all of the
   * workspace's processes are killed.
   */
  public void kill() {
    supervisor.kill(StepEnding.severed("the step was killed"));
  }

  /** Kills the step, unless it has ended. */
  @Override
  public void close() {
    kill();
  }
}
