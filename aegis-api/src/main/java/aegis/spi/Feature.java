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
   * Runs the images of Aegis's own store: it takes {@link SandboxSpec#imageRoot} as the tool's
   * root. A rung with {@link #IMAGES} alone is given only an image's name.
   */
  public static final Feature STORED_IMAGES = new Feature("stored-images");

  /** Beside {@link #STORED_IMAGES}, asks a container engine for an image that the store lacks. */
  public static final Feature ENGINE_IMAGES = new Feature("engine-images");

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

  /**
   * Beside {@link #STAGED_WRITES}, can apply the writes of a tool that goes on running, at {@link
   * Running#checkpoint}. Such a rung takes a staged folder only as a {@link Volume.Kind#COPY}.
   */
  public static final Feature CHECKPOINTS = new Feature("checkpoints");

  /** Keeps the paths of {@link SandboxSpec#hidden} from being read, changed or moved. */
  public static final Feature HIDE = new Feature("hide");

  /** Makes the links of {@link SandboxSpec#homeLinks}. */
  public static final Feature HOME_LINKS = new Feature("home-links");

  /** Can let a tool trace its own processes, and no other. */
  public static final Feature TRACE = new Feature("trace");

  /** Can give a tool one stream as its stdout and stderr, so that the two keep their order. */
  public static final Feature JOINED_OUTPUT = new Feature("joined-output");

  /**
   * A tool that asks the system for the machine's memory or processors is told its own limits, so
   * runtimes size their heaps and thread pools to fit.
   */
  public static final Feature VISIBLE_LIMITS = new Feature("visible-limits");

  /** A tool can make pseudo-terminals of its own. */
  public static final Feature TERMINALS = new Feature("terminals");

  /** A tool can use named Unix sockets in its private folders, whatever it is granted. */
  public static final Feature UNIX_SOCKETS = new Feature("unix-sockets");

  /** Can report each file and endpoint that a tool tries to use. */
  public static final Feature ACCESS_REPORTS = new Feature("access-reports");

  /** Can keep the tool's home and {@code /tmp} in folders of the host, as workspaces need. */
  public static final Feature VOLUMES = new Feature("volumes");

  /**
   * Can send all writes to a granted folder to a {@link Volume}, and leave that folder as it is.
   */
  public static final Feature STAGED_FOLDERS = new Feature("staged-folders");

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
        STAGED_WRITES,
        HIDE,
        HOME_LINKS,
        TRACE,
        JOINED_OUTPUT,
        VISIBLE_LIMITS,
        TERMINALS,
        UNIX_SOCKETS,
        ACCESS_REPORTS,
        VOLUMES,
        STAGED_FOLDERS,
        STORED_IMAGES,
        ENGINE_IMAGES,
        CHECKPOINTS);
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
