package aegis.init;

/**
 * The version and the limits of the protocol between the host and the init.
 *
 * <p>This class, {@link Role}, {@link Step}, {@link FrameType}, {@link ExitKind} and {@link
 * InitError} define the protocol for both languages. The init's {@code protocol.h} is generated
 * from them by {@code ProtocolHeaderTest}, which fails while the header is out of date.
 */
public final class InitProtocol {
  /**
   * SETUP and READY carry the version in their stream byte, so each end checks the other before a
   * tool starts. Raise it when a frame, a step or a code changes its meaning or its number.
   */
  static final int VERSION = 5;

  static final int HEADER_SIZE = 8;

  /** The largest payload of a DATA frame from the init. */
  static final int MAX_DATA = 128 << 10;

  /** The largest payload of a SETUP, LAUNCH or HOME_FILE frame. */
  static final int MAX_REQUEST = 16 << 20;

  /** The largest payload of an ERROR frame. */
  static final int MAX_ERROR = 4096;

  /** The largest DNS message in a DATAGRAM frame. */
  static final int MAX_DATAGRAM = 512;

  /** The largest payload of an ATTEMPT frame: a folder's path, and a path relative to it. */
  static final int MAX_ATTEMPT = 2 * 4096;

  /** In a LAUNCH frame's stream byte: the tool's stderr is its stdout. */
  static final int JOINED_OUTPUT = 1;

  /** The bytes that either end may send on a stream before the other gives credit for more. */
  static final int WINDOW = 1024 << 10;

  /** Streams below this number are stdin, stdout and stderr. The others are TCP connections. */
  static final int FIRST_CONNECTION = 3;

  static final int MAX_STREAMS = FIRST_CONNECTION + 128;

  /** The size of the IPv6 address in an OPEN frame. */
  static final int ADDRESS_SIZE = 16;

  /** The size of the sender's socket address at the start of a DATAGRAM frame. */
  static final int PEER_SIZE = 16;

  /** The guard's exit status when the sandbox reached the memory limit of a version 1 cgroup. */
  static final int STATUS_OUT_OF_MEMORY = 77;

  /** The first of the four descriptors under which a fork server offers a guard's pipes. */
  static final int FIRST_OFFERED_FD = 20;

  /** How long a fork server takes requests. */
  static final int FORK_SERVER_SECONDS = 10;

  /** The port of a guest's channel: of a virtio console, or of the host on a vsock. */
  public static final int CHANNEL_PORT = 1;

  /** As {@link #CHANNEL_PORT}, for the guest's link to its file server. */
  public static final int FILES_PORT = 2;

  /** A guest's init echoes each byte on its channel until this one, and then reads its SETUP. */
  public static final int GO = 'g';

  private InitProtocol() {}
}
