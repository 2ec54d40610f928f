package aegis.rung.sel4;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.api.Limit;
import aegis.api.Limits;
import aegis.init.InitSandbox;
import aegis.init.NamespaceSandbox;
import aegis.rung.sel4.calls.SyscallReply;
import aegis.rung.sel4.calls.SyscallRequest;
import aegis.spi.Exit;
import aegis.spi.FileGrant;
import aegis.spi.Launch;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import aegis.spi.Running;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * A jailed QEMU that runs the system image. It has no access to the tool's files, and talks to the
 * host over one byte stream.
 */
final class Sel4Machine implements AutoCloseable {
  private static final long MIB = 1 << 20;

  // The layout in aegis.system: seL4's own RAM and the virtio queues come first, then the tool's
  // stack, then the tool's memory.
  private static final long SYSTEM_MEMORY = 2050 * MIB;
  private static final long STACK = 8 * MIB;
  private static final long MAX_MEMORY = 4096 * MIB;
  private static final long MIN_MEMORY = 12 * MIB;

  /**
   * The host memory allowed for QEMU itself, its translated code, and the RAM that seL4 touches.
   */
  private static final long OVERHEAD = 256 * MIB;

  private static final int MAX_THREADS = 64;
  private static final Duration BOOT_TIMEOUT = Duration.ofSeconds(60);
  private static final String QEMU_ARGUMENTS =
      "-nodefaults -no-user-config -display none -accel tcg,tb-size=64 -cpu cortex-a53"
          + " -machine virt,virtualization=on,memory-backend=ram -m SIZE"
          + " -object memory-backend-ram,id=ram,size=SIZE,reserve=off"
          + " -global virtio-mmio.force-legacy=false"
          + " -device virtio-serial-device,bus=virtio-mmio-bus.0,max_ports=2"
          + " -chardev stdio,id=host,signal=off -device virtserialport,nr=1,chardev=host";

  private final InitSandbox jail;
  private final Running qemu;
  private final long memory;
  private final Duration bootTimeout;

  private Sel4Machine(InitSandbox jail, Running qemu, long memory, Duration bootTimeout) {
    this.jail = jail;
    this.qemu = qemu;
    this.memory = memory;
    this.bootTimeout = bootTimeout;
  }

  static Sel4Machine powerOn(Path emulator, Path image, Limits limits, RungContext context)
      throws RungException {
    long memory = Math.min(limits.memory().orElse(MAX_MEMORY), MAX_MEMORY) / MIB * MIB;
    if (memory < MIN_MEMORY) {
      throw new RungException(
          "the memory limit is too low for a stack and a program", "Raise it to 12MiB or more");
    }
    try {
      Path program = emulator.toRealPath();
      Path file = image.toRealPath();
      List<String> command = new ArrayList<>(List.of(program.toString()));
      command.addAll(
          SystemImage.splitOnSpaces(
              QEMU_ARGUMENTS.replace("SIZE", (SYSTEM_MEMORY + memory) / MIB + "M")));
      command.add("-device");
      command.add(
          "loader,addr=0x70000000,cpu-num=0,force-raw=on,file="
              + file.toString().replace(",", ",,"));
      Limits qemuLimits =
          Limits.unset().withMemory(memory + OVERHEAD).withProcesses(MAX_THREADS).or(limits);
      InitSandbox jail =
          NamespaceSandbox.open(
              jailSpec(program, file).limits(qemuLimits, Limits.unset()).build(), context);
      return new Sel4Machine(
          jail, jail.start(Launch.of(command, Map.of())), memory, context.patience(BOOT_TIMEOUT));
    } catch (IOException e) {
      throw new RungException(e.getMessage() + " has gone", "Try again", e);
    }
  }

  /**
   * Returns a spec that can read only QEMU, the image, and the libraries of the system and of
   * QEMU's installation.
   */
  private static SandboxSpec.Builder jailSpec(Path program, Path image) throws IOException {
    Map<String, String> links = new TreeMap<>();
    Set<Path> visible = new TreeSet<>(List.of(program, image));
    for (String prefix :
        List.of("/", "/usr", "/usr/local", program.resolveSibling("..").normalize().toString())) {
      for (Path folder : List.of(Path.of(prefix, "lib"), Path.of(prefix, "lib64"))) {
        if (Files.isDirectory(folder)) {
          visible.add(folder.toRealPath());
          if (Files.isSymbolicLink(folder)) {
            links.put(folder.toString(), folder.toRealPath().toString());
          }
        }
      }
    }
    Path linkerCache = Path.of("/etc/ld.so.cache");
    if (Files.isRegularFile(linkerCache, LinkOption.NOFOLLOW_LINKS)) {
      visible.add(linkerCache);
    }
    List<FileGrant> files =
        visible.stream()
            .map(path -> FileGrant.system(path.toString(), Files.isDirectory(path)))
            .toList();
    return SandboxSpec.builder().files(files).links(links);
  }

  /** Waits for the supervisor's first request, which asks for the launch. */
  void awaitBoot() throws RungException {
    CompletableFuture<Void> deadline = new CompletableFuture<>();
    CompletableFuture<Void> timeout =
        deadline
            .completeOnTimeout(null, bootTimeout.toMillis(), TimeUnit.MILLISECONDS)
            .thenRun(this::kill);
    try {
      if (next().number() != SyscallRequest.LAUNCH) {
        throw new ProtocolException("the supervisor did not ask for a launch");
      }
    } catch (IOException e) {
      throw new RungException(
          "seL4 did not boot: "
              + (timeout.isDone()
                  ? "it was silent for " + bootTimeout.toSeconds() + " s"
                  : killAndDescribe(e)),
          "It needs QEMU 6.1 or later, installed with its libraries, and an SDK built for 2 GiB of"
              + " RAM",
          e);
    } finally {
      deadline.cancel(false);
    }
  }

  /** Kills QEMU and returns its error output, or the failure's message if QEMU printed nothing. */
  String killAndDescribe(IOException failure) {
    kill();
    try {
      String stderr = new String(qemu.stderr().readNBytes(2000), UTF_8).strip().replace('\n', ' ');
      return stderr.isEmpty() ? String.valueOf(failure.getMessage()) : stderr;
    } catch (IOException interrupted) {
      return String.valueOf(failure.getMessage());
    }
  }

  /** Returns the size of the tool's memory in bytes, not counting its stack. */
  long memory() {
    return memory - STACK;
  }

  /** Returns the exit of a tool that ran out of memory. Throws if a higher limit would not help. */
  Exit outOfMemory() throws RungException {
    if (memory == MAX_MEMORY) {
      throw new RungException(
          "the tool needs over 4GiB of memory, which is the most that a machine has",
          "Choose another rung");
    }
    return Exit.atLimit(Limit.MEMORY);
  }

  SyscallRequest next() throws IOException {
    return SyscallRequest.read(qemu.stdout());
  }

  void answer(SyscallReply reply) throws IOException {
    qemu.stdin().write(reply.encoded());
  }

  /** Waits until QEMU has been killed. It does not exit by itself. */
  Exit await() throws InterruptedException, RungException {
    return qemu.await();
  }

  boolean isAlive() {
    return jail.isAlive();
  }

  void kill() {
    jail.kill();
  }

  @Override
  public void close() {
    jail.close();
  }
}
