package aegis.rung.microvm;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.vm.SocketStreams;
import java.io.IOException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The few commands of QEMU's control protocol that take a snapshot. Each reply is one line. */
final class QmpClient {
  private static final Pattern MAJOR = Pattern.compile("\"major\": *(\\d{1,6})");

  private final SocketStreams link;

  QmpClient(SocketStreams link) throws IOException {
    this.link = link;
    execute("qmp_capabilities", "");
  }

  int majorVersion() throws IOException {
    String reply = execute("query-version", "");
    Matcher major = MAJOR.matcher(reply);
    if (!major.find()) {
      throw new IOException("QEMU did not give its version: " + reply);
    }
    return Integer.parseInt(major.group(1));
  }

  /** Starts to send the machine to a socket, with no limit on the rate. */
  void migrate(String socket) throws IOException {
    execute("migrate-set-parameters", "\"max-bandwidth\": " + (1L << 40));
    execute("migrate", "\"uri\": \"unix:" + socket + "\"");
  }

  void awaitMigration() throws IOException {
    String reply;
    do {
      reply = execute("query-migrate", "");
      if (reply.contains("\"failed\"") || reply.contains("\"cancelled\"")) {
        throw new IOException("QEMU did not save the machine: " + reply);
      }
    } while (!reply.contains("\"completed\""));
  }

  private String execute(String command, String arguments) throws IOException {
    link.out()
        .write(
            ("{\"execute\": \"" + command + "\", \"arguments\": {" + arguments + "}}\n")
                .getBytes(UTF_8));
    while (true) {
      // Anything else is the greeting or an event.
      String line = link.readLine();
      if (line.startsWith("{\"return\"")) {
        return line;
      }
      if (line.startsWith("{\"error\"")) {
        throw new IOException("QEMU refused " + command + ": " + line);
      }
    }
  }
}
