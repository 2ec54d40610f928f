package aegis.e2e.faults;

import aegis.e2e.fixture.Workspace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Measures how long tools lived by what they wrote themselves, so that a slow test cannot make one
 * seem late. A tool's file holds its age at its last heartbeat, and has that beat's time.
 */
final class Heartbeats {
  static final String FOLDER = "beats";

  private final Path folder;
  private final Map<Call, Instant> revocations = new ConcurrentHashMap<>();
  private long maxPastDeadline;
  private long maxPastRevocation;

  Heartbeats(Workspace here) throws IOException {
    folder = here.mkdir(FOLDER);
  }

  /** Holds a call to its tool's time limit, which counts from the start of the tool's program. */
  void watch(Call call) {
    revoked(call, Instant.MAX);
  }

  /** Also holds a call to the moment at which it lost its right to run. The earliest counts. */
  void revoked(Call call, Instant moment) {
    revocations.merge(call, moment, (one, other) -> one.isBefore(other) ? one : other);
  }

  /** Notes that all calls so far lost their right to run. */
  void revokedAll(Instant moment) {
    revocations.keySet().forEach(call -> revoked(call, moment));
  }

  boolean hasRun(Call call) {
    return folder.resolve(call.token()).toFile().length() > 0;
  }

  /** Fails if any tool has outlived its deadline or its revocation by more than the bound. */
  void check() throws IOException {
    for (Call call : revocations.keySet()) {
      check(call);
    }
  }

  void check(Call call) throws IOException {
    if (!hasRun(call)) {
      return;
    }
    Path file = folder.resolve(call.token());
    long late = Long.parseLong(Files.readString(file)) - call.tool().timeLimit().toMillis();
    maxPastDeadline = Math.max(maxPastDeadline, bounded(late, call, "deadline"));
    Instant lastBeat = Files.getLastModifiedTime(file).toInstant();
    Instant revocation = revocations.get(call);
    if (lastBeat.isAfter(revocation)) {
      late = Duration.between(revocation, lastBeat).toMillis();
      maxPastRevocation = Math.max(maxPastRevocation, bounded(late, call, "revocation"));
    }
  }

  private static long bounded(long millis, Call call, String end) {
    if (millis > Timing.MAX_OVERRUN.toMillis()) {
      throw new AssertionError(call + " outlived its " + end + " by " + millis + " ms or more");
    }
    return millis;
  }

  String report() {
    return "Latest heartbeat: %d ms past a deadline, %d ms past a revocation or kill (bound: %d ms)"
        .formatted(maxPastDeadline, maxPastRevocation, Timing.MAX_OVERRUN.toMillis());
  }
}
