package aegis.e2e.faults;

/** One fault. It is made while all is well, and then starts the calls that it will hit. */
interface Fault {
  /** Causes the fault, and returns when its effect has been seen. The fault stays in force. */
  void inject() throws Exception;

  /** Ends the fault. */
  void lift() throws Exception;
}
