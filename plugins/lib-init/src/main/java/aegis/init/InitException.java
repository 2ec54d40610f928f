package aegis.init;

import aegis.spi.RungException;
import java.util.function.Predicate;

/** A failure of the init, with a code by which callers tell it from others. */
public final class InitException extends RungException {
  private static final long serialVersionUID = 1L;

  private final InitError error;
  private final int errno;

  InitException(InitError error, int errno, String reason) {
    super(reason, "");
    this.error = error;
    this.errno = errno;
  }

  /** Tells whether a failure is the init's, and has this code. */
  public static boolean hasCode(RungException failure, InitError error) {
    return failure instanceof InitException init && init.error == error;
  }

  /** Tells whether another program failed to start the init, with output that passes this test. */
  public static boolean hasOutput(RungException failure, Predicate<String> test) {
    return hasCode(failure, InitError.NO_REPORT) && test.test(failure.reason());
  }

  InitError error() {
    return error;
  }

  /** Returns the errno of the operation that failed, or 0 if there was none. */
  int errno() {
    return errno;
  }
}
