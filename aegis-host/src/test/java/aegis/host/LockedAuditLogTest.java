package aegis.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.api.Capability;
import aegis.api.Grant;
import aegis.api.Limit;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Session;
import aegis.spi.Connection;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.Socket;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Another process holds the log's lock. Whatever waited for it would outlast these tests. */
@Timeout(120)
@Tag("slow")
class LockedAuditLogTest extends HostFixture {
  private static final Duration FOREVER = Duration.ofHours(1);

  private Process holder;

  /** Holds the lock on a file until its stdin ends. */
  static final class LockHolder {
    public static void main(String[] arguments) throws IOException {
      try (RandomAccessFile head = new RandomAccessFile(arguments[0], "rw");
          FileLock lock = head.getChannel().lock()) {
        System.out.println();
        System.in.readAllBytes();
      }
    }
  }

  private Aegis.Builder patient() {
    return builder().rung(rung).auditTimeout(FOREVER);
  }

  private void lock(Aegis host) throws IOException {
    holder =
        new ProcessBuilder(
                System.getProperty("java.home") + "/bin/java",
                "-cp",
                System.getProperty("java.class.path"),
                LockHolder.class.getName(),
                host.audit().folder().resolve("head").toString())
            .start();
    assertThat(holder.getInputStream().read()).isEqualTo('\n');
  }

  @AfterEach
  void unlock() throws Exception {
    holder.getOutputStream().close();
    holder.waitFor();
  }

  /** Reads the file itself, since reading through a host would write the backlog first. */
  private static String stored(Aegis host) {
    try {
      return Files.readString(host.audit().folder().resolve("00000001.jsonl"));
    } catch (IOException e) {
      throw new AssertionError(e);
    }
  }

  @Test
  void aToolWithOpenConnectionsDiesAtItsDeadlineAndTheRecordsFollow() throws Exception {
    try (FakeSystemAccess outside = new FakeSystemAccess()) {
      Aegis host = start(patient().outside(outside));
      Session session =
          host.grant(tool("cat").network("localhost:443").limit(Limit.TIME, "5s").build())
              .capability()
              .open(Request.empty());
      List<Connection> connections = new ArrayList<>();
      for (int i = 0; i < 2; i++) {
        connections.add(rung.lastLaunch().network().connect("localhost", 443));
      }
      lock(host);

      assertThat(session.await()).isInstanceOf(Outcome.LimitExceeded.class);

      assertThat(rung.processes).noneMatch(Process::isAlive);
      for (Connection connection : connections) {
        assertThatThrownBy(() -> connection.output().write(1)).isInstanceOf(IOException.class);
        try (Socket server = outside.server.accept()) {
          assertThat(server.getInputStream().read()).isEqualTo(-1);
        }
      }
      assertThat(stored(host)).doesNotContain("disconnect");
      awaitNotice("the audit log", "cannot be written", "it is locked");
      unlock();
      eventually(() -> stored(host).contains("limit-exceeded"));
      awaitNotice("can be written again");
      assertThat(events(host))
          .containsExactly("start", "connect", "connect", "disconnect", "disconnect", "call");
      assertThat(host.audit().verify().faults()).isEmpty();
    }
  }

  @Test
  void revokingKillsARunningCallAndFreesOneThatWaitsForTheLog() throws Exception {
    Aegis host = start(patient());
    Grant grant = host.grant(tool("cat").build());
    Session running = grant.capability().open(Request.empty());
    lock(host);
    Future<Outcome> waiting = inBackground(() -> grant.capability().invoke(Request.empty()));
    eventually(
        () ->
            Thread.getAllStackTraces().values().stream()
                .flatMap(Stream::of)
                .anyMatch(
                    frame ->
                        frame.getClassName().startsWith("aegis.host.audit.")
                            && frame.getMethodName().equals("append")));

    grant.revoke();

    assertThat(running.await(Duration.ZERO)).containsInstanceOf(Outcome.Severed.class);
    assertThat(waiting.get()).isInstanceOf(Outcome.Severed.class);
    assertThat(rung.processes).singleElement().matches(process -> !process.isAlive());
    unlock();
    eventually(() -> stored(host).contains("refusal"));
    assertThat(events(host)).containsExactlyInAnyOrder("start", "call", "revocation", "refusal");
  }

  @Test
  void callsThatQueueBehindEachOtherAreAllRefusedWithinOneTimeout() throws Exception {
    // One after another, these would take 5 minutes.
    int count = 60;
    Aegis host = start(patient().concurrency(1).auditTimeout(Duration.ofSeconds(5)));
    assertThat(host.grant(tool("true").build()).capability().invoke(Request.empty()).succeeded())
        .isTrue();
    lock(host);
    List<Future<Outcome>> calls = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      Capability own = host.newConversation("c" + i).grant(tool("true").build()).capability();
      calls.add(inBackground(() -> own.invoke(Request.empty())));
    }

    for (Future<Outcome> call : calls) {
      assertThat(call.get()).isInstanceOf(Outcome.Refused.class);
    }

    assertThat(rung.launches).hasSize(1);
    unlock();
    assertThat(host.grant(tool("true").build()).capability().invoke(Request.empty()).succeeded())
        .isTrue();
    host.close();
    assertThat(notices)
        .filteredOn(text -> text.startsWith("tool \"sample\""))
        .singleElement()
        .asString()
        .contains("another process has held the lock", "End or resume it");
    assertThat(events(host)).filteredOn("refusal"::equals).hasSize(count);
  }

  @Test
  void aHostThatClosesLeavesItsRecordsForTheNext() throws Exception {
    Aegis first = start(patient());
    first.grant(tool("cat").build()).capability().open(Request.empty());
    lock(first);

    first.close();

    assertThat(notices).anyMatch(text -> text.contains("The next host to open it adds 1 waiting"));
    unlock();
    Aegis next = host();
    List<JsonNode> all = records(next);
    assertThat(events(next)).containsExactly("start", "call");
    assertThat(all.get(1).get("host")).isEqualTo(all.get(0).get("host"));
    assertThat(next.audit().verify().faults()).isEmpty();
    try (Stream<Path> files = Files.list(next.audit().folder())) {
      assertThat(files).hasSize(2);
    }
  }

  @Test
  void aFloodOfRefusalsIsCountedAndDisplacesNoCallsRecord() throws Exception {
    Aegis host = start(patient());
    Session session = host.grant(tool("cat").build()).capability().open(Request.empty());
    lock(host);

    for (int i = 0; i < 5000; i++) {
      host.conversation().refused("absent", "tools/call", "there is no such tool");
    }
    session.kill();

    unlock();
    List<JsonNode> all = records(host);
    assertThat(all).hasSize(1 + 4096 + 2);
    assertThat(all.get(4097).get("event").asText()).isEqualTo("call");
    assertThat(all.get(4098).toString()).contains("\"event\":\"overflow\",\"dropped\":904");
    assertThat(host.audit().verify().faults()).isEmpty();
  }
}
