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

/** A jailed QEMU that runs the image. It sees no file of the tool's, and has one byte stream. */
final class Sel4Machine implements AutoCloseable {
  private static final long MIB = 1 << 20;

  // As in aegis.system: seL4's own RAM and the queues, then the tool's stack, then its memory.
  private static final long BELOW_THE_TOOL = 2050 * MIB;
  private static final long STACK = 8 * MIB;
  private static final long MOST_MEMORY = 4096 * MIB;
  private static final long LEAST_MEMORY = 12 * MIB;

  /** For QEMU itself, its translated code, and the little of its RAM that seL4 touches. */
  private static final long OVERHEAD = 256 * MIB;

  private static final int THREADS = 64;
  private static final Duration TO_BOOT = Duration.ofSeconds(60);
  private static final String HARDWARE =
      "-nodefaults -no-user-config -display none -accel tcg,tb-size=64 -cpu cortex-a53"
          + " -machine virt,virtualization=on,memory-backend=ram -m SIZE"
          + " -object memory-backend-ram,id=ram,size=SIZE,reserve=off"
          + " -global virtio-mmio.force-legacy=false"
          + " -device virtio-serial-device,bus=virtio-mmio-bus.0,max_ports=2"
          + " -chardev stdio,id=host,signal=off -device virtserialport,nr=1,chardev=host";

  private final InitSandbox jail;
  private final Running qemu;
  private final long memory;
  private final Duration toBoot;

  private Sel4Machine(InitSandbox jail, Running qemu, long memory, Duration toBoot) {
    this.jail = jail;
    this.qemu = qemu;
    this.memory = memory;
    this.toBoot = toBoot;
  }

  static Sel4Machine powerOn(Path emulator, Path image, Limits limits, RungContext context)
      throws RungException {
    long memory = Math.min(limits.memory().orElse(MOST_MEMORY), MOST_MEMORY) / MIB * MIB;
    if (memory < LEAST_MEMORY) {
      throw new RungException(
          "the memory limit is too low for a stack and a program", "Raise it to 12MiB or more");
    }
    try {
      Path program = emulator.toRealPath();
      Path file = image.toRealPath();
      List<String> command = new ArrayList<>(List.of(program.toString()));
      command.addAll(
          SystemImage.words(HARDWARE.replace("SIZE", (BELOW_THE_TOOL + memory) / MIB + "M")));
      command.add("-device");
      command.add(
          "loader,addr=0x70000000,cpu-num=0,force-raw=on,file="
              + file.toString().replace(",", ",,"));
      Limits own = Limits.unset().withMemory(memory + OVERHEAD).withProcesses(THREADS).or(limits);
      InitSandbox jail =
          NamespaceSandbox.open(
              showing(program, file).limits(own, Limits.unset()).build(), context);
      return new Sel4Machine(
          jail, jail.start(Launch.of(command, Map.of())), memory, context.patience(TO_BOOT));
    } catch (IOException e) {
      throw new RungException(e.getMessage() + " has gone", "Try again", e);
    }
  }

  /** Shows QEMU itself, the image, and the libraries of the system and of its own installation. */
  private static SandboxSpec.Builder showing(Path program, Path image) throws IOException {
    Map<String, String> links = new TreeMap<>();
    Set<Path> wanted = new TreeSet<>(List.of(program, image));
    for (String prefix :
        List.of("/", "/usr", "/usr/local", program.resolveSibling("..").normalize().toString())) {
      for (Path folder : List.of(Path.of(prefix, "lib"), Path.of(prefix, "lib64"))) {
        if (Files.isDirectory(folder)) {
          wanted.add(folder.toRealPath());
          if (Files.isSymbolicLink(folder)) {
            links.put(folder.toString(), folder.toRealPath().toString());
          }
        }
      }
    }
    Path index = Path.of("/etc/ld.so.cache");
    if (Files.isRegularFile(index, LinkOption.NOFOLLOW_LINKS)) {
      wanted.add(index);
    }
    List<FileGrant> files =
        wanted.stream()
            .map(path -> FileGrant.system(path.toString(), Files.isDirectory(path)))
            .toList();
    return SandboxSpec.builder().files(files).links(links);
  }

  /** Waits for the supervisor's first request, which asks for the launch. */
  void awaitBoot() throws RungException {
    CompletableFuture<Void> deadline = new CompletableFuture<>();
    CompletableFuture<Void> late =
        deadline
            .completeOnTimeout(null, toBoot.toMillis(), TimeUnit.MILLISECONDS)
            .thenRun(this::kill);
    try {
      if (next().number() != SyscallRequest.LAUNCH) {
        throw new ProtocolException("the supervisor did not ask for a launch");
      }
    } catch (IOException e) {
      throw new RungException(
          "seL4 did not boot: "
              + (late.isDone() ? "it was silent for " + toBoot.toSeconds() + " s" : complaint(e)),
          "It needs QEMU 6.1 or later, installed with its libraries, and an SDK built for 2 GiB of"
              + " RAM",
          e);
    } finally {
      deadline.cancel(false);
    }
  }

  /** Ends the machine, and returns what QEMU said, or else what went wrong with the stream. */
  String complaint(IOException failure) {
    kill();
    try {
      String said = new String(qemu.stderr().readNBytes(2000), UTF_8).strip().replace('\n', ' ');
      return said.isEmpty() ? String.valueOf(failure.getMessage()) : said;
    } catch (IOException interrupted) {
      return String.valueOf(failure.getMessage());
    }
  }

  /** Returns the bytes that the tool has beside its stack. */
  long memory() {
    return memory - STACK;
  }

  /** Says how a tool ended that wanted more memory than there is. */
  Exit outOfMemory() throws RungException {
    if (memory == MOST_MEMORY) {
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

  /** Waits until QEMU is dead, which it never is by itself. */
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
