package aegis.init;

import static aegis.init.Role.BARE;
import static aegis.init.Role.ENGINE;
import static aegis.init.Role.GUEST;
import static aegis.init.Role.JAIL;
import static aegis.init.Role.JAILER;
import static aegis.init.Role.MACHINE;
import static aegis.init.Role.RUNTIME;
import static aegis.init.Step.Value.ANY;
import static aegis.init.Step.Value.DEVICE;
import static aegis.init.Step.Value.EMPTY;
import static aegis.init.Step.Value.ID;
import static aegis.init.Step.Value.LIMIT_FILE;
import static aegis.init.Step.Value.MODE;
import static aegis.init.Step.Value.NUMBER;
import static aegis.init.Step.Value.OPTIONS;
import static aegis.init.Step.Value.PATH;
import static aegis.init.Step.Value.TEXT;

import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The steps of an {@link InitSetup}. On the channel, a step is its name and two values. Before it
 * does anything, the init refuses a setup in which any step breaks its {@link Rule}.
 */
@SuppressWarnings("ImmutableEnumChecker") // A rule holds only unmodifiable lists.
enum Step {
  /** The name of the {@link Role}. */
  ROLE(once(TEXT, Role.values())),
  /** The user id inside the sandbox. */
  UID(once(ID, JAIL, RUNTIME, MACHINE, GUEST).requiredIn(JAIL, RUNTIME, MACHINE)),
  /** The group id inside the sandbox. */
  GID(once(ID, JAIL, RUNTIME, MACHINE, GUEST).requiredIn(JAIL, RUNTIME, MACHINE).needing(UID)),
  HOSTNAME(once(TEXT, JAIL, MACHINE, GUEST).requiredIn(JAIL, MACHINE)),
  /**
   * A link in /proc/self/ns, and what it reads on the host. It marks an init that a rung's launcher
   * has started, which {@code launched.c} checks and completes.
   */
  HOST_NAMESPACE(many(PATH, TEXT, GUEST).needing(HOSTNAME)),
  /**
   * Become a fork server, which starts a guard for each FORK frame. Each guard reads a further
   * SETUP with the steps of its cgroup.
   */
  FORK_SERVER(once(EMPTY, JAIL)),
  /** The tool shares the host's namespaces. */
  SHARED_HOST(required(EMPTY, BARE)),
  /** The sandbox has a kernel to itself. */
  OWN_KERNEL(once(EMPTY, MACHINE, GUEST).requiredIn(MACHINE)),
  /** That kernel is not Linux, and lacks some of its checks. */
  EMULATED_KERNEL(once(EMPTY, GUEST).needing(OWN_KERNEL)),
  /** Switch from root to {@link #UID} and {@link #GID}. */
  BECOME(required(EMPTY, MACHINE)),
  /** The time to set, in microseconds since the epoch. */
  MICROS(required(NUMBER, MACHINE)),
  /** A secret with which to reseed the guest's random number generator. */
  SEED(required(TEXT, MACHINE)),
  /** One argument of the helper program to execute in place of a tool. */
  RUN(many(ANY, EMPTY, Roles.HELPER).requiredIn(RUNTIME, JAILER, ENGINE)),
  /** Report errors on stderr, not in a frame. */
  NO_CHANNEL(once(EMPTY, Roles.HELPER).needing(RUN)),
  /** A file that the helper gets as descriptor 3. */
  PASS_FILE(once(PATH, JAIL).needing(RUN)),
  /** The folder and name of a listening socket that the helper gets as descriptor 3. */
  LISTEN(new Rule(PATH, TEXT, false, List.of(JAIL), List.of(), RUN)),
  /** The folder in which to build the root for a runtime or a jailer. */
  BUNDLE_ROOT(required(PATH, RUNTIME, JAILER)),
  /** The folder to use as the root, in place of an empty tmpfs. */
  ROOT_FROM(required(PATH, MACHINE)),
  /** Allow device nodes in the root. */
  ROOT_TAKES_DEVICES(once(EMPTY, JAILER)),
  /** A path in the sandbox, and the host's path to mount there read-only. */
  BIND_READ(many(PATH, PATH, Roles.WITH_ROOT)),
  /** As {@link #BIND_READ}, but writable. */
  BIND_WRITE(many(PATH, PATH, Roles.WITH_ROOT)),
  /** As {@link #BIND_READ}, for a device. */
  BIND_DEVICE(many(PATH, PATH, Roles.WITH_ROOT)),
  TMPFS(many(PATH, OPTIONS, Roles.WITH_ROOT)),
  DEVPTS(many(PATH, OPTIONS, Roles.WITH_ROOT)),
  PROC(many(PATH, OPTIONS, Roles.WITH_ROOT)),
  FOLDER(many(PATH, EMPTY, Roles.WITH_ROOT)),
  /** A file to create, and its content. */
  FILE(many(PATH, ANY, Roles.WITH_ROOT)),
  /** A symbolic link to create, and its target. */
  LINK(many(PATH, TEXT, Roles.WITH_ROOT)),
  /** A path to cover with an empty file or folder that cannot be opened. */
  HIDE(many(PATH, EMPTY, Roles.WITH_ROOT)),
  /** A file to cover with another, and that one's content. */
  COVER(many(PATH, ANY, Roles.WITH_ROOT)),
  /** A folder of the host, and the one to mount in its place wherever a step names it. */
  SUBSTITUTE(many(PATH, PATH, JAIL, RUNTIME)),
  /** As {@link #SUBSTITUTE}, with an overlay whose upper and work folders lie in the second. */
  OVERLAY(many(PATH, PATH, JAIL, RUNTIME)),
  /** A folder of the host to show beneath all that the other steps put in the root. */
  IMAGE(once(PATH, JAIL, RUNTIME)),
  /** Makes that root writable, with the upper and work folders that lie in this one. */
  IMAGE_VOLUME(once(PATH, JAIL, RUNTIME).needing(IMAGE)),
  /** In a launched init: a file to cover, and the sandbox's own file to mount on it. */
  MASK(many(PATH, PATH, GUEST).needing(HOST_NAMESPACE)),
  /** In a launched init: as {@link #TMPFS}. */
  LATE_TMPFS(many(PATH, OPTIONS, GUEST).needing(HOST_NAMESPACE)),
  /** A mount to make read-only. */
  SEAL(many(PATH, EMPTY, Roles.WITH_ROOT)),
  /** A mount of the host to make read-only for the runtime. */
  FREEZE_OUTSIDE(many(PATH, EMPTY, RUNTIME)),
  /** A folder of the host to hide from the runtime. */
  HIDE_OUTSIDE(many(PATH, EMPTY, RUNTIME)),
  /** An empty folder of the host, and the file that the runtime is to see as /proc/meminfo. */
  MEMINFO_OUTSIDE(new Rule(PATH, PATH, false, List.of(RUNTIME), List.of(), null)),
  /** Keep the runtime itself from making set-uid and set-gid files. */
  FORBID_SET_ID(once(EMPTY, RUNTIME)),
  /** Enlarge the channel's pipes, for a runtime in which the init cannot do that. */
  LARGE_CHANNEL(once(EMPTY, RUNTIME)),
  /** The file through which to join a cgroup. */
  CGROUP(many(PATH, EMPTY, Roles.GUARDED)),
  /** A version 2 cgroup to fork directly into. */
  CGROUP2(once(PATH, Roles.GUARDED)),
  /** A version 1 memory cgroup whose out-of-memory event ends the sandbox. */
  WATCH_MEMORY(once(PATH, Roles.GUARDED)),
  /** As {@link #CGROUP}, but opened for the init inside the container to join. */
  PASS_CGROUP(many(PATH, EMPTY, RUNTIME)),
  /** How many descriptors of {@link #PASS_CGROUP} this init has inherited. */
  PASSED_CGROUPS(once(ID, GUEST)),
  /** A file of the tool's cgroup in a guest, and its value. */
  GUEST_LIMIT(many(LIMIT_FILE, NUMBER, MACHINE)),
  /** Check which limits the container engine really applied. */
  READ_BACK(once(EMPTY, GUEST)),
  /** A mount point, and the device and inode that the engine must have put there. */
  EXPECT(many(PATH, TEXT, GUEST).needing(READ_BACK)),
  /** The CPU limit that the engine must have applied. */
  MILLICORES(once(NUMBER, GUEST).needing(READ_BACK)),
  /** The process limit, to enforce by RLIMIT_NPROC. */
  TASKS(once(NUMBER, Roles.TOOL)),
  /** The memory limit in bytes, to enforce by sampling. */
  METER(once(NUMBER, Roles.TOOL)),
  /** A tmpfs whose files count as memory. */
  METER_FILES(many(PATH, EMPTY, Roles.TOOL)),
  /** Forbid the kinds of memory that sampling would miss. */
  ONLY_METERED_MEMORY(once(EMPTY, Roles.TOOL)),
  /** A Landlock rule for reading and executing. */
  MAY_READ(many(PATH, EMPTY, Roles.WITH_LANDLOCK)),
  /** A Landlock rule for reading and writing. */
  MAY_WRITE(many(PATH, DEVICE, Roles.WITH_LANDLOCK)),
  /** A Landlock rule for connecting to Unix sockets. */
  MAY_CONNECT(many(PATH, EMPTY, Roles.WITH_LANDLOCK)),
  /** A path in the sandbox may lead to a Unix socket of the host. */
  HOST_SOCKETS_IN_SIGHT(once(EMPTY, Roles.TOOL)),
  /** Before Landlock 9, make the tool's connections for it, so that it can use Unix sockets. */
  CONNECT_FOR_TOOL(once(EMPTY, JAIL, GUEST).needing(HOST_SOCKETS_IN_SIGHT)),
  /** One of the tool's private folders. A FULL frame names it by its place among these steps. */
  PRIVATE_FOLDER(many(PATH, EMPTY, Roles.TOOL)),
  /** A symbolic link to make as the tool, and its target. */
  HOME_LINK(many(PATH, PATH, Roles.TOOL)),
  /** The bytes to give as the machine's memory, when the tool asks. */
  SHOW_MEMORY(once(NUMBER, Roles.TOOL)),
  /** The most processors to name, when the tool asks on which it may run. */
  SHOW_PROCESSORS(once(NUMBER, Roles.TOOL)),
  /** The most processors on which the tool may run. */
  PIN_PROCESSORS(once(NUMBER, GUEST).needing(EMULATED_KERNEL)),
  /** Let the tool trace its own processes. */
  ALLOW_TRACE(once(EMPTY, Roles.TOOL)),
  /** Send an ATTEMPT frame for each file and endpoint that the tool names. */
  REPORT_ATTEMPTS(once(EMPTY, Roles.TOOL)),
  /** Have each change of a file's owner succeed without effect, as package managers need. */
  IGNORE_CHOWN(once(EMPTY, JAIL, MACHINE, GUEST)),
  /** Report extended attributes as unsupported. */
  NO_ATTRIBUTES(once(EMPTY, Roles.TOOL)),
  /** Listen for DNS queries. */
  RESOLVER(once(EMPTY, Roles.WITH_NETWORK)),
  /** A TCP port to listen on. */
  PORT(many(Value.PORT, EMPTY, Roles.WITH_NETWORK).needing(RESOLVER)),
  /** An IP address to add to the loopback interface. */
  ADDRESS(many(Value.ADDRESS, EMPTY, Roles.WITH_NETWORK).needing(RESOLVER)),
  UMASK(once(MODE, Roles.TOOL)),
  /** The tool's working directory. */
  DIRECTORY(once(PATH, Roles.TOOL).needing(UMASK)),
  /** The network namespace has other interfaces than loopback. Keep the tool from them. */
  LOOPBACK_ONLY(once(EMPTY, GUEST));

  /** The form that a value must have. {@code steps.c} checks each. */
  enum Value {
    EMPTY,
    ANY,
    /** Any text that is not empty. */
    TEXT,
    /** An absolute path. */
    PATH,
    NUMBER,
    /** A number that fits a user id. */
    ID,
    PORT,
    /** Permission bits, in decimal. */
    MODE,
    /** An IPv4 or IPv6 address. */
    ADDRESS,
    /** Mount options, as for mount(8). */
    OPTIONS,
    /** {@code memory.max} or {@code pids.max}. */
    LIMIT_FILE,
    /** Empty, or {@code device} if the path is one. */
    DEVICE
  }

  /**
   * Where and how a step may appear.
   *
   * @param repeats whether it may appear again with another first value
   * @param needs a step without which this one would do nothing, or the wrong thing
   */
  record Rule(
      Value first,
      Value second,
      boolean repeats,
      List<Role> allowedIn,
      List<Role> requiredIn,
      @Nullable Step needs) {
    private Rule requiredIn(Role... roles) {
      return new Rule(first, second, repeats, allowedIn, List.of(roles), needs);
    }

    private Rule needing(Step other) {
      return new Rule(first, second, repeats, allowedIn, requiredIn, other);
    }
  }

  /** Groups of roles that accept the same steps. */
  private static final class Roles {
    static final Role[] WITH_ROOT = {JAIL, RUNTIME, JAILER, MACHINE};
    static final Role[] WITH_NETWORK = {JAIL, MACHINE, GUEST};
    static final Role[] GUARDED = {JAIL, BARE, RUNTIME, JAILER};
    static final Role[] TOOL = {JAIL, BARE, MACHINE, GUEST};
    static final Role[] HELPER = {JAIL, RUNTIME, JAILER, ENGINE};

    /** A jailer's setup is built like a jail's, though the jailer confines the VMM by itself. */
    static final Role[] WITH_LANDLOCK = {JAIL, BARE, GUEST, JAILER};
  }

  private final Rule rule;
  private final String wireName = name().toLowerCase(Locale.ROOT).replace('_', '-');

  Step(Rule rule) {
    this.rule = rule;
  }

  private static Rule once(Value value, Role... roles) {
    return new Rule(value, EMPTY, false, List.of(roles), List.of(), null);
  }

  private static Rule required(Value value, Role... roles) {
    return once(value, roles).requiredIn(roles);
  }

  private static Rule many(Value first, Value second, Role... roles) {
    return new Rule(first, second, true, List.of(roles), List.of(), null);
  }

  Rule rule() {
    return rule;
  }

  /** Returns the name in a SETUP frame. */
  String wireName() {
    return wireName;
  }
}
