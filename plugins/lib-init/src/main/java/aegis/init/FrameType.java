package aegis.init;

/** What a {@link Frame} carries. A type's number on the channel is its ordinal plus one. */
enum FrameType {
  /** To the init: the steps of an {@link InitSetup}. */
  SETUP,
  /** From the init: the tool's process is confined and waits for LAUNCH. Holds Landlock's ABI. */
  READY,
  /** From the init: one byte of {@link InitError}, then a message. The stream byte is errno. */
  ERROR,
  /**
   * To the init: the environment variables, an empty string, and the command. The stream is {@link
   * InitProtocol#JOINED_OUTPUT} or 0.
   */
  LAUNCH,
  /** Bytes of a stream. */
  DATA,
  /** The stream's writer has finished, or the reader of a standard stream has closed it. */
  END,
  /** Allows the other end to send this many more bytes on the stream. */
  CREDIT,
  /** To the init: a signal to send to the tool. */
  SIGNAL,
  /** From the init: all of the tool's processes have ended. The stream is an {@link ExitKind}. */
  EXIT,
  /** To the init, before LAUNCH: a path, a NUL, and the content to write there. */
  HOME_FILE,
  /** From the init: the tool has connected to this address and big-endian port. */
  OPEN,
  /**
   * A connection has ended: normally if the payload is 0, and otherwise by a reset. The stream's
   * number can be used again once the host has sent this.
   */
  CLOSE,
  /** The socket address of a DNS client in the sandbox, then its query or the reply. */
  DATAGRAM,
  /** From the init: a private folder is full. The stream is its place among the folders. */
  FULL,
  /**
   * From the init: the tool named this path, or this address and port as in OPEN. The stream is the
   * ordinal of an {@link aegis.spi.AccessAttempt.Kind}.
   */
  ATTEMPT,
  /**
   * To a fork server: the host has opened the pipes that the last READY offered. That READY holds
   * the server's pid.
   */
  FORK;

  @SuppressWarnings("EnumOrdinal") // The C header is generated from the same order.
  int code() {
    return ordinal() + 1;
  }
}
