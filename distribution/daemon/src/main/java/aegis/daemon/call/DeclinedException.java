package aegis.daemon.call;

/**
 * The daemon cannot give the result that the command would have without it. The message is a clause
 * on why, in which "it" is the daemon.
 */
public final class DeclinedException extends Exception {
  private static final long serialVersionUID = 1;

  public DeclinedException(String reason) {
    super(reason);
  }

  public DeclinedException(String reason, Throwable cause) {
    super(reason, cause);
  }
}
