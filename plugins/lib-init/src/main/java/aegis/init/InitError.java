package aegis.init;

/** Why the init failed. An ERROR frame carries the ordinal. */
public enum InitError {
  /** An operation failed that has no code of its own. */
  OTHER,
  /** One end sent a frame, a step or a version that the other does not accept. */
  PROTOCOL,
  /** Namespaces could not be created, or the kernel refused an operation inside them. */
  NAMESPACES,
  /** Landlock is missing, or its rules could not be applied. */
  LANDLOCK,
  /** A granted IP address could not be added to the sandbox's loopback interface. */
  ADDRESS,
  /**
   * The sandbox ended before the init reported anything. The message is the output of the program
   * that was to start the init. See {@link ExternalMessages}.
   */
  NO_REPORT,
  /** The tool could not be kept from the other interfaces of its network namespace. */
  NETWORK_OPEN;

  @SuppressWarnings("EnumOrdinal") // The C header is generated from the same order.
  int code() {
    return ordinal();
  }
}
