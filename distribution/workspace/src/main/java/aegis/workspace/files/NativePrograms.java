package aegis.workspace.files;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;

/** The module's two C programs, unpacked into the host's cache when they are needed. */
public final class NativePrograms {
  private final Path cache;
  private final Map<String, Path> unpacked = new HashMap<>();

  public NativePrograms(Path cache) {
    this.cache = cache;
  }

  public Path stepServer() throws IOException {
    return program("step-server");
  }

  public FileHelper startFileHelper() throws IOException {
    return new FileHelper(program("file-helper"));
  }

  private synchronized Path program(String name) throws IOException {
    Path file = unpacked.get(name);
    if (file == null || !Files.exists(file)) {
      file = unpack(name);
      unpacked.put(name, file);
    }
    return file;
  }

  private Path unpack(String name) throws IOException {
    String machine = System.getProperty("os.arch").replace("amd64", "x86_64");
    byte[] content;
    try (InputStream in = NativePrograms.class.getResourceAsStream(name + "-" + machine)) {
      if (in == null) {
        throw new IOException(
            "this build has no " + name + " for " + machine + ". Build Aegis here");
      }
      content = in.readAllBytes();
    }
    Path file =
        cache.resolve(name + "-" + UUID.nameUUIDFromBytes(content).toString().substring(0, 8));
    if (!Files.exists(file) || !Arrays.equals(Files.readAllBytes(file), content)) {
      StoredFiles.replace(file, content, "r-xr-xr-x");
    }
    if (!Files.isExecutable(file)) {
      throw new IOException(
          "no program may run from " + cache + ". Set AEGIS_STATE to another folder");
    }
    return file;
  }
}
