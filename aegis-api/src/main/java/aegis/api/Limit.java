package aegis.api;

import java.util.List;

/** A kind of limit. Compare by identity, and expect later releases to add kinds. */
public final class Limit {
  /** Wall-clock time, counted from the start of the tool. */
  public static final Limit TIME = new Limit("time");

  /** Memory of all the tool's processes together, with its private temporary files. */
  public static final Limit MEMORY = new Limit("memory");

  /** Processes and threads alive at once. At the limit, starting one more fails. */
  public static final Limit PROCESSES = new Limit("processes");

  /** Processor time per second, in cores. At the limit, the tool is slowed. */
  public static final Limit CPUS = new Limit("cpus");

  /** Bytes of stdout and stderr together. */
  public static final Limit OUTPUT = new Limit("output");

  private final String name;

  private Limit(String name) {
    this.name = name;
  }

  /** Returns every kind that this release knows. */
  public static List<Limit> all() {
    return List.of(TIME, MEMORY, PROCESSES, CPUS, OUTPUT);
  }

  /** Returns the limit's key in a config, such as {@code memory}. */
  public String name() {
    return name;
  }

  @Override
  public String toString() {
    return name;
  }
}
