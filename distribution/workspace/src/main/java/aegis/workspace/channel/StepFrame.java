package aegis.workspace.channel;

/**
 * The frames between the host and the step server. Each has a header of 12 bytes: the ordinal of
 * its type and a stream, of 16 bits each, and then the id of a step or connection and the length of
 * the payload, of 32. Numbers are little-endian. Both ends come from one jar, so there is no
 * version.
 */
public enum StepFrame {
  /** From the server, once. */
  READY,
  /** Starts a step. The stream holds {@link #TERMINAL} and {@link #JOINED}; see process.c. */
  START,
  /** Connects to a port of the sandbox's loopback. */
  CONNECT,
  DATA,
  /** The sender has no more data. */
  END,
  /** The receiver of a stream has room for so many more bytes. */
  CREDIT,
  /** The receiver of a stream takes no more. */
  CLOSE,
  SIGNAL,
  /** The terminal's rows, in the upper 16 bits, and its columns. */
  RESIZE,
  KILL,
  /** The path of the file in which the step's output was kept. */
  LOGGED,
  /** The last frame of a step, with its exit code, or of a connection. */
  EXITED,
  /** The last frame of a step that a signal ended. */
  SIGNALLED,
  /** The only frame of what could not start, with the errno. */
  FAILED;

  public static final int MAX_SLOTS = 256;
  public static final int MAX_DATA = 64 << 10;
  public static final int MAX_START = 4 << 20;

  /** The bytes that may be sent on a stream before the receiver gives credit for more. */
  public static final int WINDOW = 256 << 10;

  static final int TERMINAL = 1;
  static final int JOINED = 2;
  static final int HEADER_SIZE = 12;
}
