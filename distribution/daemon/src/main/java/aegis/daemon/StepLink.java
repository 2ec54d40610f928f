package aegis.daemon;

import java.io.IOException;
import java.io.OutputStream;
import java.util.List;

/** A running step as a command sees it, whether it runs in that process or in another. */
public interface StepLink {
  /**
   * How a step ended.
   *
   * @param isCompleted whether its command ended by itself
   */
  record Summary(int status, boolean isCompleted, String message, List<String> notes) {}

  OutputStream stdin();

  void signal(int number);

  void resize(int rows, int columns);

  void kill();

  /** Copies the output until the step has ended. If a write fails, the step gets a broken pipe. */
  Summary await(OutputStream stdout, OutputStream stderr) throws IOException, InterruptedException;
}
