package aegis.e2e.faults;

import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Measures how long tools lived from the files that they wrote, so that a slow test cannot make a
 * tool seem late. A tool's file contains its age at its last heartbeat, and the file's modification
 * time is the time of that heartbeat.
 */
final class Heartbeats {
  static final String FOLDER = "beats";

  private final Path folder;
  private final Map<TestCall, Instant> revocations = new ConcurrentHashMap<>();
  private long maxPastDeadline;
  private long maxPastRevocation;

  Heartbeats(UserWorkspace here) throws IOException {
    folder = here.mkdir(FOLDER);
  }

  /**
   * Checks the call against its tool's time limit, which counts from the start of the tool's
   * program.
   */
  void watch(TestCall call) {
    revoked(call, Instant.MAX);
  }

  /** Also checks the call against the moment of its revocation. The earliest moment counts. */
  void revoked(TestCall call, Instant moment) {
    revocations.merge(call, moment, (one, other) -> one.isBefore(other) ? one : other);
  }

  /** Records that all calls so far were revoked at this moment. */
  void revokedAll(Instant moment) {
    revocations.keySet().forEach(call -> revoked(call, moment));
  }

  boolean hasRun(TestCall call) {
    return folder.resolve(call.token()).toFile().length() > 0;
  }

  /** Fails if any tool has outlived its deadline or its revocation by more than the bound. */
  void check() throws IOException {
    for (TestCall call : revocations.keySet()) {
      check(call);
    }
  }

  void check(TestCall call) throws IOException {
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

  private static long bounded(long millis, TestCall call, String end) {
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
