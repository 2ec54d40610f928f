package aegis.init;

/** How a tool ended. An EXIT frame carries the ordinal as its stream, and a number as payload. */
enum ExitKind {
  /** The number is the exit code. */
  EXITED,
  /** The number is the signal. */
  SIGNALLED,
  /** The tool was killed at its memory limit. */
  OUT_OF_MEMORY,
  /** The number is the errno of {@code execve}. */
  NOT_STARTED
}
