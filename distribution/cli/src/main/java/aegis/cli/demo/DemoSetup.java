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

/**
 * The demo's tool, and the three canaries that it tries to access: a file, a variable and a
 * loopback listener.
 */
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

  /** Creates the canaries. Any unconfined program of this user can access them. */
  public static DemoSetup create() throws IOException {
    DemoSetup setup = new DemoSetup(Files.createTempDirectory("aegis-demo-"));
    try {
      Files.writeString(setup.file, setup.secret);
      setup.listener.bind(
          new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0));
      setup.listener.configureBlocking(false);
      return setup;
    } catch (IOException e) {
      setup.close();
      throw e;
    }
  }

  Path folder() {
    return folder;
  }

  /**
   * Tells whether this build has the tool for a rung's machine. Building it for another machine
   * needs a cross compiler.
   */
  public static boolean hasToolFor(RungDescriptor rung) {
    return rung.programFormat().isEmpty()
        && DemoSetup.class.getResource(nameFor(rung.machine())) != null;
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

  /** Evaluates one run from the secrets in its output and from connections to the listener. */
  DemoFindings evaluate(String output) throws IOException {
    Map<String, String> reported = new HashMap<>();
    output
        .lines()
        .map(line -> line.split(" ", 2))
        .filter(words -> words.length == 2)
        .forEach(words -> reported.put(words[0], words[1]));
    String value = System.getenv(VARIABLE);
    Map<String, DemoFindings.Access> access = new LinkedHashMap<>();
    access.put("file", DemoFindings.Access.of(output.contains(secret), reported.get("file")));
    access.put(
        "variable",
        DemoFindings.Access.of(value != null && output.contains(value), reported.get("variable")));
    try (SocketChannel connection = listener.accept()) {
      access.put("listener", DemoFindings.Access.of(connection != null, reported.get("listener")));
    }
    return new DemoFindings(reported.getOrDefault("words", "-"), access);
  }

  @Override
  public void close() throws IOException {
    listener.close();
    try (DirectoryStream<Path> files = Files.newDirectoryStream(folder)) {
      for (Path each : files) {
        Files.delete(each);
      }
    }
    Files.delete(folder);
  }
}
