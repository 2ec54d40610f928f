package aegis.rung.sel4;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** Something that Linux has and this rung lacks, with the aarch64 system calls that need it. */
enum MissingFacility {
  PIPES("pipes", 59),
  CHILD_PROCESSES("child processes (fork)", 220),
  THREADS("threads"),
  EXEC("starting another program (exec)", 221, 281),
  SIGNAL_HANDLERS("signal handlers", 129, 130, 131),
  SHARED_MAPPINGS("writable shared mappings of files", 222),
  WAITS_FOR_THREADS("waiting for another thread (futex)", 98),
  WAITS_FOR_SIGNALS("waiting for a signal", 74, 133, 137),
  TIMERS("timers and alarms", 85, 103, 107),
  SOCKETS("sockets", 198, 199),
  EVENT_POLLING("select, epoll and eventfd", 19, 20, 72),
  HARD_LINKS("hard links", 37),
  SPECIAL_FILES("named pipes and device files (mknod)", 33);

  private static final int CLONE = 220;
  private static final long CLONE_THREAD = 0x10000;

  private final String description;

  @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
  private final List<Integer> calls;

  MissingFacility(String description, Integer... calls) {
    this.description = description;
    this.calls = List.of(calls);
  }

  /** Returns what a system call needed, if it has a name here. */
  static Optional<MissingFacility> neededBy(int call, long firstArgument) {
    return call == CLONE && (firstArgument & CLONE_THREAD) != 0
        ? Optional.of(THREADS)
        : Arrays.stream(values()).filter(facility -> facility.calls.contains(call)).findFirst();
  }

  /**
   * Returns whether a program that asks for this rarely does its work without it. Others may be
   * harmless: glibc, for example, tries a socket whenever it looks up a user's name.
   */
  boolean isEssential() {
    return switch (this) {
      case PIPES, CHILD_PROCESSES, THREADS, EXEC, SIGNAL_HANDLERS -> true;
      default -> false;
    };
  }

  String description() {
    return description;
  }
}
