package aegis.init;

import aegis.linux.Kernel;
import aegis.linux.Scratch;
import aegis.linux.Self;
import aegis.spi.RungException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.zip.CRC32;

/** The init as a file that can be executed. It travels in this jar, and is unpacked once. */
public final class InitProgram {
  /** Where root may put a copy, for a security policy to name. Users cannot replace it there. */
  public static final Path INSTALLED = Path.of("/usr/local/libexec/aegis");

  private static final Map<Path, InitProgram> BY_CACHE = new HashMap<>();

  private final Path file;
  private final Path executable;

  private InitProgram(Path file, Path executable) {
    this.file = file;
    this.executable = executable;
  }

  /** Unpacks the init as needed. The first time, this also clears what dead hosts left there. */
  public static synchronized InitProgram in(Path cache) throws RungException {
    InitProgram known = BY_CACHE.get(cache);
    if (known != null && known.file.toFile().exists()) {
      return known;
    }
    try {
      InitProgram program = unpack(cache);
      Scratch.sweep(cache);
      BY_CACHE.put(cache, program);
      return program;
    } catch (IOException e) {
      throw new RungException(
          "the init cannot be unpacked into " + cache + " (" + e + ")",
          "Set AEGIS_STATE to a folder with free space, from which programs may run",
          e);
    }
  }

  /** Returns the copy in the cache. */
  public Path file() {
    return file;
  }

  /** Returns what to run: the installed copy, the cache's, or on a noexec mount one in memory. */
  public Path executable() {
    return executable;
  }

  private static InitProgram unpack(Path cache) throws IOException, RungException {
    byte[] content = content();
    CRC32 sum = new CRC32();
    sum.update(content);
    String name = "init-" + Long.toHexString(sum.getValue());
    Path file = cache.resolve(name);
    if (!holds(file, content)) {
      try (Scratch scratch = Scratch.in(Files.createDirectories(cache))) {
        Path partial = Files.write(scratch.path().resolve(name), content);
        Files.setPosixFilePermissions(partial, PosixFilePermissions.fromString("r-xr-xr-x"));
        Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
      }
    }
    if (holds(INSTALLED.resolve(name), content)) {
      return new InitProgram(file, INSTALLED.resolve(name));
    }
    return new InitProgram(
        file, Files.isExecutable(file) ? file : Kernel.programInMemory(name, content));
  }

  private static boolean holds(Path file, byte[] content) throws IOException {
    return Files.isReadable(file) && Arrays.equals(Files.readAllBytes(file), content);
  }

  private static byte[] content() throws IOException, RungException {
    try (InputStream in = InitProgram.class.getResourceAsStream("init-" + Self.machine())) {
      if (in == null) {
        throw new RungException(
            "this build has no init for " + Self.machine(),
            "Build Aegis on this machine. It runs on x86_64 and aarch64");
      }
      return in.readAllBytes();
    }
  }
}
