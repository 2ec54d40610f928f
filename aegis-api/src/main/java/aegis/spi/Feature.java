package aegis.spi;

import java.util.List;

/**
 * Something that a rung may offer beyond what {@link Rung} promises. The host refuses a tool that
 * needs a feature its rung lacks, and the conformance kit tests each one that a rung declares.
 * Compare by identity, and expect later releases to add features.
 */
public final class Feature {
  /** Runs the host's own programs, with their libraries, and lets them start others. */
  public static final Feature SYSTEM_PROGRAMS = new Feature("system-programs");

  /** Shows granted files and folders, read-only or writable. */
  public static final Feature FILE_GRANTS = new Feature("file-grants");

  /** Keeps a read-only grant inside a writable one from being changed, renamed or replaced. */
  public static final Feature NESTED_GRANTS = new Feature("nested-grants");

  /**
   * The tool's {@code fcntl} and {@code flock} locks on granted files hold against the host and
   * other sandboxes, and each holder reads what the last one wrote. Without this, a lock may
   * succeed and keep nobody outside the sandbox out.
   */
  public static final Feature FILE_LOCKS = new Feature("file-locks");

  /** Ungranted files do not exist for the tool. Without this it may learn their names and sizes. */
  public static final Feature HIDDEN_FILES = new Feature("hidden-files");

  /** The host's processes do not exist for the tool. Without this it may learn of them. */
  public static final Feature HIDDEN_PROCESSES = new Feature("hidden-processes");

  /** A {@code /tmp} of the tool's own. Without this, {@code TMPDIR} names its private folder. */
  public static final Feature PRIVATE_TMP = new Feature("private-tmp");

  /** A loopback network of the tool's own. */
  public static final Feature LOOPBACK = new Feature("loopback");

  /** Carries input and output while the tool runs, so that the two sides can take turns. */
  public static final Feature SESSIONS = new Feature("sessions");

  /** Delivers signals, and tells a death by signal from an exit code. */
  public static final Feature SIGNALS = new Feature("signals");

  /** Enforces {@link aegis.api.Limit#MEMORY}. */
  public static final Feature MEMORY_LIMIT = new Feature("memory-limit");

  /** Enforces {@link aegis.api.Limit#PROCESSES}. */
  public static final Feature PROCESS_LIMIT = new Feature("process-limit");

  /** Enforces {@link aegis.api.Limit#CPUS}. */
  public static final Feature CPU_LIMIT = new Feature("cpu-limit");

  /** Runs the tool in a container image of the operator's, in place of the system's files. */
  public static final Feature IMAGES = new Feature("images");

  /**
   * Takes the tool's look-ups and TCP connections to {@link Launch#network}, with no help from the
   * tool, and puts {@link Launch#homeFiles} in place.
   */
  public static final Feature NETWORK = new Feature("network");

  /**
   * Holds back writes to grants until {@link Running#commit}, so only a completed call changes
   * files.
   */
  public static final Feature STAGED_WRITES = new Feature("staged-writes");

  private final String name;

  private Feature(String name) {
    this.name = name;
  }

  /** Returns every feature that this release knows. */
  public static List<Feature> all() {
    return List.of(
        SYSTEM_PROGRAMS,
        FILE_GRANTS,
        NESTED_GRANTS,
        FILE_LOCKS,
        HIDDEN_FILES,
        HIDDEN_PROCESSES,
        PRIVATE_TMP,
        LOOPBACK,
        SESSIONS,
        SIGNALS,
        MEMORY_LIMIT,
        PROCESS_LIMIT,
        CPU_LIMIT,
        IMAGES,
        NETWORK,
        STAGED_WRITES);
  }

  /** Returns the name that {@code aegis doctor} prints, such as {@code file-grants}. */
  public String name() {
    return name;
  }

  @Override
  public String toString() {
    return name;
  }
}
