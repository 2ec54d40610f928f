package aegis.e2e.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.UserWorkspace;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The hosts' audit log, on a tmpfs that only the test's namespace has. */
final class AuditLogMonitor {
  private final UserWorkspace here;
  private final Namespaces namespaces;
  private final Path inside;
  private final Path outside;
  private final Map<Path, Long> offsets = new HashMap<>();
  private final Map<Long, String> unfinished = new HashMap<>();
  private final CountTable tally = new CountTable();
  private long starts;

  AuditLogMonitor(UserWorkspace here, Namespaces namespaces, long bytes) throws IOException {
    this.here = here;
    this.namespaces = namespaces;
    inside =
        Files.createDirectories(
            here.state().resolve("audit-" + Files.getAttribute(here.folder(), "unix:uid")),
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    outside = namespaces.mountTmpfs(inside, bytes);
  }

  /** Returns the folder as the host names it. */
  Path folder() {
    return inside;
  }

  /** Returns the path by which the test reaches a file of the folder. */
  Path file(String name) {
    return outside.resolve(name);
  }

  /**
   * Fails unless {@code aegis audit verify} finds an intact chain with all the records read here.
   */
  void checkChain() throws IOException {
    readNewRecords();
    String launcher = here.distribution().launcher().toString();
    CommandResult result = namespaces.command(launcher, "audit", "--json", "verify").run();
    assertThat(result.status()).as("the audit chain verifies: %s", result).isZero();
    assertThat(result.json().path("records").asLong()).isPositive().isGreaterThanOrEqualTo(starts);
  }

  /** Fails if more calls ran than have a record of their start. */
  void checkRecorded(long callsThatRan) throws IOException {
    readNewRecords();
    assertThat(starts).as("records of the start of a call").isGreaterThanOrEqualTo(callsThatRan);
  }

  /** Describes each call or session whose start is recorded and whose end is not. */
  Collection<String> unfinished() throws IOException {
    readNewRecords();
    return List.copyOf(unfinished.values());
  }

  /** Stops expecting the records that a killed host had yet to write. */
  void forgetUnfinished() throws IOException {
    readNewRecords();
    unfinished.clear();
  }

  private void readNewRecords() throws IOException {
    try (Stream<Path> files = Files.list(outside)) {
      for (Path file : files.filter(f -> f.toString().endsWith(".jsonl")).sorted().toList()) {
        readNewRecords(file);
      }
    }
  }

  private void readNewRecords(Path file) throws IOException {
    long offset = offsets.getOrDefault(file, 0L);
    byte[] bytes;
    try (InputStream in = Files.newInputStream(file)) {
      in.skipNBytes(offset);
      bytes = in.readAllBytes();
    }
    // An unterminated last line is still being written, or will be cut off by a repair.
    int length = bytes.length;
    while (length > 0 && bytes[length - 1] != '\n') {
      length--;
    }
    for (String line : new String(bytes, 0, length, UTF_8).lines().toList()) {
      take(McpClient.JSON.readTree(line));
    }
    offsets.put(file, offset + length);
  }

  private void take(JsonNode record) {
    String event = record.path("event").asText();
    if (event.equals("start")) {
      starts += record.path("kind").asText().equals("session") ? 0 : 1;
      unfinished.put(record.path("seq").asLong(), record.toString());
    } else if (event.equals("call") || event.equals("refusal")) {
      unfinished.remove(record.path("start").asLong());
      tally.add(record.path("rung").asText("no rung"), record.path("outcome").asText());
    }
  }

  String report() {
    return "Calls and servers' sessions by rung, as the audit log has them:\n" + tally;
  }
}
