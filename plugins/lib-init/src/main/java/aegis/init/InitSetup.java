package aegis.init;

import aegis.linux.CurrentProcess;
import aegis.spi.Endpoint;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/**
 * What an init is to do before the tool starts. A step is a name and two words. The init refuses a
 * setup with a step that the table in {@code steps.c} lacks.
 */
public final class InitSetup {
  public static final String HOSTNAME = "sandbox";

  private final List<String> words = new ArrayList<>();

  private InitSetup() {}

  /** For an init that makes all namespaces itself, in which the caller has these numbers. */
  public static InitSetup jail(long uid, long gid) {
    return role("jail").add("uid", uid).add("gid", gid).add("hostname", HOSTNAME);
  }

  /** For an init that stays in the host's namespaces. */
  public static InitSetup bare() {
    return role("bare").add("shared-host", "").hostSocketsInSight();
  }

  /** For a guard that builds a root in this folder, and runs an OCI runtime as root over it. */
  public static InitSetup runtime(Path root) {
    return role("runtime").add("uid", 0).add("gid", 0).add("bundle-root", root);
  }

  /** For a guard that builds a root in this folder, and runs a jailer as the machine's root. */
  static InitSetup jailer(Path root) {
    return role("jailer").add("bundle-root", root).add("root-takes-devices", "");
  }

  /** For the init of a guest kernel, which must be told the time and a secret seed on waking. */
  public static InitSetup machine(Instant now, String seed) {
    return role("machine")
        .add("own-kernel", "")
        .add("micros", ChronoUnit.MICROS.between(Instant.EPOCH, now))
        .add("seed", seed)
        .add("become", "")
        .add("uid", NamespaceSandbox.uid())
        .add("gid", NamespaceSandbox.gid())
        .add("hostname", HOSTNAME);
  }

  /** For running a container engine's client, away from the host's terminal. */
  public static InitSetup engine() {
    return role("engine");
  }

  /** For an init that something else has made the first process of a sandbox. */
  public static InitSetup guest() {
    return role("guest");
  }

  private static InitSetup role(String name) {
    return new InitSetup().add("role", name);
  }

  /** Sets the command of the runtime or the engine. */
  public InitSetup run(List<String> command) {
    command.forEach(word -> add("run", word));
    return this;
  }

  /** Makes a folder of the host read-only for the runtime. */
  public InitSetup freezeOutside(String path) {
    return add("freeze-outside", path);
  }

  /** Covers a folder of the host, if it is there, for the runtime. */
  public InitSetup hideOutside(String path) {
    return add("hide-outside", path);
  }

  /** Has the init make sure that an engine mounted this very file, and not one swapped in. */
  public InitSetup expect(String path, String deviceAndInode) {
    return add("expect", path, deviceAndInode);
  }

  /** Gives a helper a socket in this folder as its descriptor 3, listening. */
  public InitSetup listenIn(Path folder, String name) {
    return add("listen", folder, name);
  }

  /** Has the init resolve names, and take connections to these endpoints. */
  public InitSetup network(List<Endpoint> granted) {
    granted.stream().map(Endpoint::port).distinct().forEach(port -> add("port", port));
    LoopbackAddresses.foreign(granted).forEach(address -> add("address", address));
    return add("resolver", "");
  }

  /** Sets where the tool starts. */
  public InitSetup startIn(String directory) {
    return add("directory", directory).add("umask", CurrentProcess.umask());
  }

  /** Has Landlock allow reading and executing at and below a path. */
  public InitSetup mayRead(String path) {
    return add("may-read", path);
  }

  /** Has Landlock allow everything at and below a path. */
  public InitSetup mayWrite(String path) {
    return add("may-write", path);
  }

  /** Has Landlock allow reading and writing a device. */
  public InitSetup mayUse(String device) {
    return add("may-write", device, "device");
  }

  /** Says that a path could lead to a socket of the host. Old kernels then allow no Unix socket. */
  public InitSetup hostSocketsInSight() {
    return add("host-sockets-in-sight", "");
  }

  /** Has files seem to lack extended attributes, where asking for them gives odd errors. */
  public InitSetup withoutAttributes() {
    return add("no-attributes", "");
  }

  InitSetup add(String name, Object first) {
    return add(name, first, "");
  }

  InitSetup add(String name, Object first, Object second) {
    Collections.addAll(words, name, first.toString(), second.toString());
    return this;
  }

  boolean has(String name) {
    return IntStream.range(0, words.size() / 3).anyMatch(i -> words.get(3 * i).equals(name));
  }

  Frame frame() {
    return new Frame(
        Frame.Type.SETUP, Frame.VERSION, Frame.words(Frame.Type.SETUP, words).payload());
  }
}
