package aegis.init;

import aegis.linux.ContentDigest;
import aegis.linux.CurrentProcess;
import aegis.linux.LinuxSyscalls;
import aegis.linux.ScratchFolder;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A program that is packed in a plugin's jar, and unpacked to a file that can be executed. */
public final class PackedProgram {
  /**
   * The folder where root may install a copy for an AppArmor profile to name. Users cannot replace
   * a file there.
   */
  public static final Path INSTALLED = Path.of("/usr/local/libexec/aegis");

  private static final Map<Path, PackedProgram> UNPACKED = new HashMap<>();

  private final Path file;
  private final Path executable;

  private PackedProgram(Path file, Path executable) {
    this.file = file;
    this.executable = executable;
  }

  public static PackedProgram init(RungContext context) throws RungException {
    return of("init", PackedProgram::ownResource, context);
  }

  /**
   * Unpacks the init in the background. The result never fails, since {@link #init} reports that.
   */
  public static CompletableFuture<?> unpackInitAhead(RungContext context) {
    return CompletableFuture.runAsync(
        () -> {
          try {
            init(context);
          } catch (RungException | RuntimeException thrownWhenTriedAgain) {
            // The caller needs the init soon, and then gets the cause.
          }
        },
        ChannelThreads.POOL);
  }

  /** On the class path, asking the class would first search each module of the JDK. */
  private static @Nullable InputStream ownResource(String name) {
    try {
      return PackedProgram.class.getModule().getResourceAsStream("aegis/init/" + name);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Unpacks the resource {@code NAME-MACHINE} as needed. The first time, this also clears what dead
   * hosts left in the cache.
   *
   * @param resources opens a resource, which only its own module may do
   */
  public static synchronized PackedProgram of(
      String name, Function<String, @Nullable InputStream> resources, RungContext context)
      throws RungException {
    Path cache = context.cache();
    PackedProgram known = UNPACKED.get(cache.resolve(name));
    if (known != null && known.file.toFile().exists()) {
      return known;
    }
    try (InputStream in = resources.apply(name + "-" + CurrentProcess.machine())) {
      if (in == null) {
        throw new RungException(
            "this build has no " + name + " for " + CurrentProcess.machine(),
            "Build Aegis on this machine. It runs on x86_64 and aarch64");
      }
      PackedProgram program = unpack(name, in.readAllBytes(), cache);
      ScratchFolder.sweep(cache);
      UNPACKED.put(cache.resolve(name), program);
      return program;
    } catch (IOException e) {
      throw new RungException(
          "the " + name + " cannot be unpacked into " + cache + " (" + e + ")",
          "Set AEGIS_STATE to a folder with free space, from which programs may run",
          e);
    }
  }

  /** Returns the copy in the cache, whose name includes a digest of its content. */
  public Path file() {
    return file;
  }

  /**
   * Returns the file to execute: the installed copy, else the cached copy, or a copy in memory if
   * the cache is mounted noexec.
   */
  public Path executable() {
    return executable;
  }

  private static PackedProgram unpack(String stem, byte[] content, Path cache) throws IOException {
    String digest = ContentDigest.of(content);
    String name = stem + "-" + digest;
    Path file = cache.resolve(name);
    if (!hasDigest(file, digest)) {
      try (ScratchFolder scratch = ScratchFolder.in(Files.createDirectories(cache))) {
        Path partial = Files.write(scratch.path().resolve(name), content);
        Files.setPosixFilePermissions(partial, PosixFilePermissions.fromString("r-xr-xr-x"));
        Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
      }
    }
    if (hasDigest(INSTALLED.resolve(name), digest)) {
      return new PackedProgram(file, INSTALLED.resolve(name));
    }
    return new PackedProgram(
        file, Files.isExecutable(file) ? file : LinuxSyscalls.programInMemory(name, content));
  }

  /**
   * Finds a damaged file, not a forged one: only this user or root can write here. Until the JVM
   * has compiled {@code Arrays.equals}, a digest is much the quicker comparison.
   */
  private static boolean hasDigest(Path file, String digest) throws IOException {
    return Files.isReadable(file) && ContentDigest.of(Files.readAllBytes(file)).equals(digest);
  }
}
