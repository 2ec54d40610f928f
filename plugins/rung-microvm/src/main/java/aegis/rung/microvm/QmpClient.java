package aegis.rung.microvm;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.vm.SocketStreams;
import com.fasterxml.jackson.jr.ob.JSON;
import java.io.IOException;
import java.util.Map;

/**
 * A client for the commands of the QEMU Machine Protocol (QMP) that take a snapshot. Each message
 * is one JSON object on one line.
 */
final class QmpClient {
  /** In bytes per second. It is high enough never to slow a migration. */
  private static final long MAX_BANDWIDTH = 1L << 40;

  private final SocketStreams socket;

  /** Negotiates capabilities, which QEMU requires before any other command. */
  QmpClient(SocketStreams socket) throws IOException {
    this.socket = socket;
    execute("qmp_capabilities", Map.of());
  }

  int majorVersion() throws IOException {
    Map<?, ?> result = execute("query-version", Map.of());
    if (result.get("qemu") instanceof Map<?, ?> version
        && version.get("major") instanceof Integer major) {
      return major;
    }
    throw new IOException("QEMU did not give its version: " + JSON.std.asString(result));
  }

  /** Starts to send the machine's state to the Unix socket at this path. */
  void migrate(String path) throws IOException {
    execute("migrate-set-parameters", Map.of("max-bandwidth", MAX_BANDWIDTH));
    execute("migrate", Map.of("uri", "unix:" + path));
  }

  /** Polls until the migration has completed, and throws if it failed or was cancelled. */
  void awaitMigration() throws IOException {
    while (true) {
      Map<?, ?> result = execute("query-migrate", Map.of());
      Object status = result.get("status");
      if ("completed".equals(status)) {
        return;
      }
      if ("failed".equals(status) || "cancelled".equals(status)) {
        throw new IOException("QEMU did not save the machine: " + JSON.std.asString(result));
      }
    }
  }

  /** Sends a command and returns its result. Skips QEMU's greeting and any events. */
  private Map<?, ?> execute(String command, Map<String, Object> arguments) throws IOException {
    String request = JSON.std.asString(Map.of("execute", command, "arguments", arguments));
    socket.out().write((request + "\n").getBytes(UTF_8));
    while (true) {
      String line = socket.readLine();
      if (!(JSON.std.anyFrom(line) instanceof Map<?, ?> message)) {
        throw new IOException("QEMU sent a message that is not a JSON object: " + line);
      }
      if (message.containsKey("error")) {
        throw new IOException("QEMU refused " + command + ": " + line);
      }
      if (message.containsKey("return")) {
        if (message.get("return") instanceof Map<?, ?> result) {
          return result;
        }
        throw new IOException("QEMU's result for " + command + " is not a JSON object: " + line);
      }
    }
  }
}
