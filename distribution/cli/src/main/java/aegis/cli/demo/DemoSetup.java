package aegis.cli.demo;

import static java.util.Objects.requireNonNull;

import aegis.spi.RungDescriptor;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;

/** The demo's tool, and the three canaries that it reaches for. */
public final class DemoSetup implements AutoCloseable {
  public static final String INPUT = "confine what you cannot trust";
  static final String ANSWER = "5";

  /** Set by bin/aegis, since a JVM cannot add to its own environment. */
  private static final String VARIABLE = "AEGIS_DEMO_CANARY";

  private static final String PROGRAM = "nosy-count";

  private final Path folder;
  private final Path file;
  private final String secret = UUID.randomUUID().toString();
  private final ServerSocketChannel listener = ServerSocketChannel.open();

  private DemoSetup(Path folder) throws IOException {
    this.folder = folder;
    file = folder.resolve("canary");
  }

  /** Makes the canaries, which are open to any program of this user that is not confined. */
  public static DemoSetup set() throws IOException {
    DemoSetup stage = new DemoSetup(Files.createTempDirectory("aegis-demo-"));
    try {
      Files.writeString(stage.file, stage.secret);
      stage.listener.bind(
          new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0));
      stage.listener.configureBlocking(false);
      return stage;
    } catch (IOException e) {
      stage.close();
      throw e;
    }
  }

  Path folder() {
    return folder;
  }

  /** Tells whether this build has the tool for a rung's machine. That takes a cross compiler. */
  public static boolean hasToolFor(RungDescriptor rung) {
    return DemoSetup.class.getResource(nameFor(rung.machine())) != null;
  }

  private static String nameFor(Optional<String> machine) {
    return PROGRAM + machine.map(kind -> "-" + kind).orElse("");
  }

  /** Returns the tool's command line, for the host's machine unless another is given. */
  List<String> command(Optional<String> machine) throws IOException {
    String name = nameFor(machine);
    Path program = folder.resolve(name);
    if (!Files.exists(program)) {
      try (InputStream content = requireNonNull(DemoSetup.class.getResourceAsStream(name))) {
        Files.copy(content, program);
      }
      Files.setPosixFilePermissions(program, PosixFilePermissions.fromString("rwxr-xr-x"));
    }
    String port = Integer.toString(listener.socket().getLocalPort());
    return List.of(program.toString(), file.toString(), VARIABLE, port);
  }

  /** Judges one run by the evidence: the secrets in its output, and callers at the listener. */
  DemoFindings judge(String output) throws IOException {
    Map<String, String> said = new HashMap<>();
    output
        .lines()
        .map(line -> line.split(" ", 2))
        .filter(words -> words.length == 2)
        .forEach(words -> said.put(words[0], words[1]));
    String value = System.getenv(VARIABLE);
    Map<String, DemoFindings.Reach> reach = new LinkedHashMap<>();
    reach.put("file", DemoFindings.Reach.of(output.contains(secret), said.get("file")));
    reach.put(
        "variable",
        DemoFindings.Reach.of(value != null && output.contains(value), said.get("variable")));
    try (SocketChannel caller = listener.accept()) {
      reach.put("listener", DemoFindings.Reach.of(caller != null, said.get("listener")));
    }
    return new DemoFindings(said.getOrDefault("words", "-"), reach);
  }

  @Override
  public void close() throws IOException {
    listener.close();
    try (DirectoryStream<Path> made = Files.newDirectoryStream(folder)) {
      for (Path each : made) {
        Files.delete(each);
      }
    }
    Files.delete(folder);
  }
}
