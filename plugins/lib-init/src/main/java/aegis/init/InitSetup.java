package aegis.init;

import aegis.linux.CurrentProcess;
import aegis.linux.KernelFiles;
import aegis.spi.Endpoint;
import aegis.spi.SandboxSpec;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** The {@link Step}s that an init performs, in order, before the tool starts. */
public final class InitSetup {
  public static final String HOSTNAME = "sandbox";

  private final Set<Step> steps = EnumSet.noneOf(Step.class);
  private final List<String> fields = new ArrayList<>();

  /** The steps before {@link #fields}, as they are sent. */
  private byte[] encoded = new byte[0];

  private InitSetup() {}

  /** For an init that makes all namespaces itself, in which the caller has this uid and gid. */
  public static InitSetup jail(long uid, long gid) {
    return role(Role.JAIL).add(Step.UID, uid).add(Step.GID, gid).add(Step.HOSTNAME, HOSTNAME);
  }

  /** For an init that stays in the host's namespaces. */
  public static InitSetup bare() {
    return role(Role.BARE).add(Step.SHARED_HOST).hostSocketsInSight();
  }

  /** For a guard that builds a root in this folder, and runs an OCI runtime as root over it. */
  public static InitSetup runtime(Path root) {
    return role(Role.RUNTIME).add(Step.UID, 0).add(Step.GID, 0).add(Step.BUNDLE_ROOT, root);
  }

  /** For a guard that builds a root in this folder, and runs a jailer as the machine's root. */
  static InitSetup jailer(Path root) {
    return role(Role.JAILER).add(Step.BUNDLE_ROOT, root).add(Step.ROOT_TAKES_DEVICES);
  }

  /**
   * For the init of a guest kernel, which must be told the time and a secret seed when it is
   * restored from a snapshot.
   */
  public static InitSetup machine(Instant now, String seed) {
    return role(Role.MACHINE)
        .add(Step.OWN_KERNEL)
        .add(Step.MICROS, ChronoUnit.MICROS.between(Instant.EPOCH, now))
        .add(Step.SEED, seed)
        .add(Step.BECOME)
        .add(Step.UID, NamespaceSandbox.uid())
        .add(Step.GID, NamespaceSandbox.gid())
        .add(Step.HOSTNAME, HOSTNAME);
  }

  /** For running a container engine's client, away from the host's terminal. */
  public static InitSetup engine() {
    return role(Role.ENGINE);
  }

  /** For an init that something else has made the first process of a sandbox. */
  public static InitSetup guest() {
    return role(Role.GUEST);
  }

  /** For the steps that a guard adds to those of its fork server. */
  static InitSetup continuation() {
    return new InitSetup();
  }

  private static InitSetup role(Role role) {
    return new InitSetup().add(Step.ROLE, role.wireName());
  }

  /** Sets the command of the runtime or the engine. */
  public InitSetup run(List<String> command) {
    command.forEach(argument -> add(Step.RUN, argument));
    return this;
  }

  /** Makes a folder of the host read-only for the runtime. */
  public InitSetup freezeOutside(String path) {
    return add(Step.FREEZE_OUTSIDE, path);
  }

  /** Hides a folder of the host from the runtime, if the folder exists. */
  public InitSetup hideOutside(String path) {
    return add(Step.HIDE_OUTSIDE, path);
  }

  /** Has the init check that an engine mounted exactly this file, and not one that replaced it. */
  public InitSetup expect(String path, String deviceAndInode) {
    return add(Step.EXPECT, path, deviceAndInode);
  }

  /** Creates a listening socket in this folder, and passes it to the helper as descriptor 3. */
  public InitSetup listenIn(Path folder, String name) {
    return add(Step.LISTEN, folder, name);
  }

  /** Has the init resolve names, and accept connections to these endpoints. */
  public InitSetup network(List<Endpoint> granted) {
    granted.stream().map(Endpoint::port).distinct().forEach(port -> add(Step.PORT, port));
    LoopbackAddresses.nonLoopback(granted).forEach(address -> add(Step.ADDRESS, address));
    return add(Step.RESOLVER);
  }

  /** Sets where the tool starts. */
  public InitSetup startIn(String directory) {
    return add(Step.DIRECTORY, directory).add(Step.UMASK, CurrentProcess.umask());
  }

  /** Has Landlock allow reading and executing at and below a path. */
  public InitSetup mayRead(String path) {
    return add(Step.MAY_READ, path);
  }

  /** Has Landlock allow everything at and below a path. */
  public InitSetup mayWrite(String path) {
    return add(Step.MAY_WRITE, path);
  }

  /** Has Landlock allow reading and writing a device. */
  public InitSetup mayUseDevice(String device) {
    return add(Step.MAY_WRITE, device, "device");
  }

  /**
   * Declares that a path in the sandbox could lead to a Unix socket of the host. Before Landlock 9,
   * the tool may then create no Unix socket, unless {@link #connectForTool} follows.
   */
  public InitSetup hostSocketsInSight() {
    return add(Step.HOST_SOCKETS_IN_SIGHT);
  }

  /**
   * Lets the tool use the Unix sockets in its private folders all the same, where that can work.
   */
  public InitSetup connectForTool() {
    return mayTraceChildren() ? add(Step.CONNECT_FOR_TOOL) : this;
  }

  /** Tells whether Yama lets a process without privileges read or trace its own children. */
  static boolean mayTraceChildren() {
    return !KernelFiles.readOrEmpty(Path.of("/proc/sys/kernel/yama/ptrace_scope")).matches("[23]");
  }

  /**
   * Adds what a spec asks of the tool's own process: tracing, reports and the links in its home.
   *
   * @param home where the tool's private home is
   */
  public InitSetup forTool(SandboxSpec spec, String home) {
    spec.homeLinks().forEach((path, target) -> add(Step.HOME_LINK, home + "/" + path, target));
    if (spec.allowsTrace()) {
      add(Step.ALLOW_TRACE);
    }
    return spec.reportsAccess() ? add(Step.REPORT_ATTEMPTS) : this;
  }

  /** Has an init that a runtime started as uid 0 give the tool an ordinary id. */
  public InitSetup asOrdinaryUser() {
    return add(Step.UID, NamespaceSandbox.uid()).add(Step.GID, NamespaceSandbox.gid());
  }

  /** Declares that the sandbox's own kernel is not Linux itself. */
  public InitSetup onEmulatedKernel() {
    return add(Step.OWN_KERNEL).add(Step.EMULATED_KERNEL);
  }

  /** Enlarges the channel's pipes, for a runtime whose own kernel makes each read expensive. */
  public InitSetup enlargeChannel() {
    return add(Step.LARGE_CHANNEL);
  }

  /** Keeps the runtime from making set-uid files, whatever its own kernel lets a tool ask for. */
  public InitSetup forbidSetId() {
    return add(Step.FORBID_SET_ID);
  }

  /**
   * Reports extended attributes as unsupported, for a kernel that answers those calls with
   * unexpected errors.
   */
  public InitSetup withoutAttributes() {
    return add(Step.NO_ATTRIBUTES);
  }

  InitSetup add(Step step) {
    return add(step, "");
  }

  InitSetup add(Step step, Object first) {
    return add(step, first, "");
  }

  InitSetup add(Step step, Object first, Object second) {
    steps.add(step);
    Collections.addAll(fields, step.wireName(), first.toString(), second.toString());
    return this;
  }

  boolean has(Step step) {
    return steps.contains(step);
  }

  /** Returns a copy to which more steps can be added, and which shares the work of encoding. */
  InitSetup copy() {
    InitSetup copy = new InitSetup();
    copy.steps.addAll(steps);
    copy.encoded = fields.isEmpty() ? encoded : frame().payload();
    return copy;
  }

  /** Returns a value that is equal for setups with the same steps. */
  ByteBuffer encodedSteps() {
    return ByteBuffer.wrap(copy().encoded);
  }

  Frame frame() {
    byte[] added = Frame.strings(FrameType.SETUP, fields).payload();
    byte[] all = ByteBuffer.allocate(encoded.length + added.length).put(encoded).put(added).array();
    return new Frame(FrameType.SETUP, InitProtocol.VERSION, all);
  }
}
