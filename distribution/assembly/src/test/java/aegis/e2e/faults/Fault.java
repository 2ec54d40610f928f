package aegis.e2e.faults;

/**
 * One fault. It is constructed while the host is healthy, and its constructor starts the calls that
 * it will affect.
 */
interface Fault {
  /** Causes the fault, and returns when its effect has been seen. The fault stays in force. */
  void inject() throws Exception;

  /** Ends the fault. */
  void lift() throws Exception;
}
