package aegis.host.call;

/** Where a call is on its path. */
enum CallState {
  /** It is being checked, waits for a place, or waits for its start to be audited. */
  QUEUED,

  /** A sandbox is being taken from the pool or made, and the tool is being started in it. */
  PREPARING,

  /** The tool runs. */
  RUNNING,

  /** The call has its verdict. The tool may still be dying, or its writes being committed. */
  ENDING,

  /** The outcome is labelled and recorded. The sandbox is freed after this. */
  DONE;

  /** Lists every transition. */
  boolean canBecome(CallState next) {
    return switch (this) {
      case QUEUED -> next == PREPARING || next == ENDING;
      case PREPARING -> next == RUNNING || next == ENDING;
      case RUNNING -> next == ENDING;
      case ENDING -> next == DONE;
      case DONE -> false;
    };
  }
}
