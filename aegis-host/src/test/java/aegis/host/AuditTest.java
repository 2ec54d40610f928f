package aegis.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.api.Capability;
import aegis.api.Grant;
import aegis.api.Label;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Restriction;
import aegis.host.audit.AuditWriter;
import aegis.host.config.Tool;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class AuditTest extends HostFixture {
  private static JsonNode last(Aegis host) throws IOException {
    List<JsonNode> all = records(host);
    return all.get(all.size() - 1);
  }

  private static void note(Aegis host, int count) {
    for (int i = 0; i < count; i++) {
      host.conversation().refused("sample", "test", "number " + i);
    }
  }

  private static Path firstFile(Aegis host) {
    return host.audit().folder().resolve("00000001.jsonl");
  }

  @Test
  void aCallIsRecordedWithItsFactsAndNoPayload() throws IOException {
    Aegis host = host();
    Tool tool =
        tool("sh", "-c", "cat; echo err >&2; exit 3", "{word}")
            .parameter("word", "{\"type\": \"string\", \"maxLength\": 8}")
            .env("KEY", "PAYLOAD")
            .secrecy("hr")
            .build();
    Capability capability = host.grant(tool).capability();

    capability.invoke(Request.of("PAYLOAD").withArgument("word", "PAYLOAD"));
    JsonNode call = last(host);
    capability.invoke(
        Request.empty().withArgument("word", "PAYLOAD too long").withArgument("PAYLOAD", "1"));

    assertThat(call.toString())
        .startsWith("{\"v\":1,\"seq\":2,\"time\":")
        .contains(
            "\"event\":\"call\",\"conversation\":\"default\",\"tool\":\"sample\"",
            "\"rung\":\"unconfined\",\"provenance\":\"isolated-unconfined\",\"start\":1",
            "\"label\":{\"secrecy\":[\"hr\"],\"taints\":[\"tool:sample\"]}",
            "\"outcome\":\"completed\",\"exitCode\":3,\"stdin\":7,\"stdout\":7,\"stderr\":4,\"millis\":");
    assertThat(Instant.parse(call.get("time").asText()))
        .isBetween(Instant.now().minusSeconds(600), Instant.now());
    assertThat(events(host)).containsExactly("start", "call", "refusal");
    assertThat(firstFile(host)).content().doesNotContain("PAYLOAD");
  }

  @Test
  void anAnswerThatReportsAnErrorIsRecordedAsSuch() throws IOException {
    Aegis host = host();
    Server server = host.conversation().serve(host.grant(tool("cat").build()).capability());

    server.request("tools/call").completed(1, 2);
    JsonNode success = last(host);
    server.request("tools/call").completedWithError(1, 2);

    assertThat(success.has("isError")).isFalse();
    assertThat(last(host).toString()).contains("\"outcome\":\"completed\",\"isError\":true");
  }

  @Test
  void delegationRevocationAndDeclassificationAreRecorded() throws IOException {
    Aegis host = host();
    Grant loan =
        host.grant(tool("cat").build()).capability().delegate(Restriction.none().withCalls(5));
    loan.capability().open(Request.empty());
    loan.revoke();
    loan.revoke();
    loan.capability().invoke(Request.empty());
    host.conversation().declassify(Label.of(Set.of("hr"), Set.of()));

    assertThat(events(host))
        .containsExactly(
            "delegation", "start", "call", "revocation", "refusal", "declassification");
    List<JsonNode> all = records(host);
    assertThat(all.get(0).get("calls").asInt()).isEqualTo(5);
    assertThat(all.get(2).get("outcome").asText()).isEqualTo("severed");
    assertThat(all.get(3).get("severed").asInt()).isEqualTo(1);
    assertThat(all.subList(0, 5))
        .extracting(record -> record.get("capability"))
        .containsOnly(all.get(0).get("capability"));
  }

  @Test
  void whatCannotBeRecordedDoesNotHappenExceptRevocation() throws IOException {
    Aegis host = host();
    Grant grant = host.grant(tool("cat").secrecy("hr").build());
    Capability capability = grant.capability();
    Outcome first = capability.invoke(Request.empty());
    Server server = host.conversation().serve(capability);
    Path aside = Files.move(host.audit().folder(), scratch.resolve("aside"));
    Files.createFile(host.audit().folder());

    Outcome outcome = capability.invoke(Request.empty());

    assertThat(outcome).isInstanceOf(Outcome.Refused.class);
    assertThat(outcome.message()).doesNotContain(scratch.toString());
    assertThat(host.report(outcome).detail()).contains("cannot be written", "AEGIS_STATE");
    assertThat(server.request("tools/call").refusal()).isPresent();
    assertThat(rung.launches).hasSize(2);
    Capability unrecorded = capability.delegate(Restriction.none()).capability();
    assertThatThrownBy(() -> host.conversation().declassify(first.label()))
        .isInstanceOf(UncheckedIOException.class);
    assertThat(host.conversation().label()).isEqualTo(first.label());
    grant.revoke();
    assertThat(rung.processes).noneMatch(Process::isAlive);

    Files.delete(host.audit().folder());
    Files.move(aside, host.audit().folder());
    assertThat(unrecorded.invoke(Request.empty()).succeeded()).isFalse();
    assertThat(host.grant(tool("true").build()).capability().invoke(Request.empty()).succeeded())
        .isTrue();
    assertThat(host.audit().verify().faults()).isEmpty();
  }

  static Stream<Arguments> damages() {
    return Stream.of(
        damage(
            ":2: the line does not match",
            lines -> lines.set(1, lines.get(1).replace("number 1", "number 9"))),
        damage(":2: record 3 does not follow", lines -> lines.remove(1)),
        damage(":1: record 2 does not follow", lines -> lines.remove(0)),
        damage(":2: record 3 does not follow", lines -> Collections.swap(lines, 1, 2)),
        damage(":3: record 2 does not follow", lines -> lines.add(1, lines.get(1))),
        damage("ends at record 3, but 4 were written", lines -> lines.remove(3)),
        damage("ends at record 0", List::clear));
  }

  private static Arguments damage(String fault, Consumer<List<String>> change) {
    return Arguments.of(fault, change);
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("damages")
  void verifyFindsDamageAndALaterRecordDoesNotHideIt(String fault, Consumer<List<String>> change)
      throws IOException {
    Aegis host = host();
    note(host, 4);
    assertThat(host.audit().verify().faults()).isEmpty();
    List<String> lines = new ArrayList<>(Files.readAllLines(firstFile(host)));

    change.accept(lines);
    Files.write(firstFile(host), lines);

    assertThat(host.audit().verify().faults().get(0)).contains(fault);
    note(host, 1);
    assertThat(host.audit().verify().faults()).as("after a later record").isNotEmpty();
  }

  @Test
  void aRecordThatACrashCutShortAtAnyByteIsSetAside() throws IOException {
    Aegis host = host();
    note(host, 1);
    Path head = host.audit().folder().resolve("head");
    byte[] headBefore = Files.readAllBytes(head);
    int whole = (int) Files.size(firstFile(host));
    host.conversation().refused("café", "test", "cut");
    byte[] both = Files.readAllBytes(firstFile(host));
    host.close();

    for (int length = whole + 1; length <= both.length; length++) {
      Files.write(firstFile(host), Arrays.copyOf(both, length));
      Files.write(head, headBefore);
      assertThat(host.audit().verify().faults()).isEmpty();
      note(host, 1);

      assertThat(host.audit().verify().faults()).isEmpty();
      assertThat(events(host))
          .containsExactly("refusal", length < both.length ? "repair" : "refusal", "refusal");
    }
  }

  @Test
  void theChainRunsAcrossFilesAndTheOldestGo() throws IOException {
    Aegis host = start(builder().rotation(new AuditWriter.Rotation(1000, 3)));
    note(host, 40);

    AuditLog.Verification found = host.audit().verify();
    assertThat(found.faults()).isEmpty();
    assertThat(found.first()).isGreaterThan(1).isEqualTo(41 - found.records());
    assertThat(found.lastHash()).contains(last(host).get("hash").asText());
    List<Path> files;
    try (Stream<Path> all = Files.list(host.audit().folder())) {
      files = all.filter(file -> file.toString().endsWith(".jsonl")).sorted().toList();
    }
    assertThat(files).hasSize(3);
    Files.delete(files.get(1));
    assertThat(host.audit().verify().faults())
        .singleElement()
        .asString()
        .contains("does not follow");
  }

  /** Writes as another host would, once its stdin ends. */
  static final class OtherHost {
    public static void main(String[] arguments) throws IOException {
      try (Aegis host =
          Aegis.builder()
              .state(Path.of(arguments[0]))
              .rotation(new AuditWriter.Rotation(20_000, 99))
              .build()) {
        System.out.println();
        System.in.readAllBytes();
        note(host, 500);
      }
    }
  }

  @Test
  void hostsInOneJvmAndInAnotherShareOneChain() throws Exception {
    Process other =
        new ProcessBuilder(
                System.getProperty("java.home") + "/bin/java",
                "-cp",
                System.getProperty("java.class.path"),
                OtherHost.class.getName(),
                scratch.resolve("state").toString())
            .start();
    List<Aegis> hosts =
        Stream.generate(() -> start(builder().rotation(new AuditWriter.Rotation(20_000, 99))))
            .limit(2)
            .toList();
    assertThat(other.getInputStream().read()).isEqualTo('\n');
    other.getOutputStream().close();
    List<Future<List<String>>> writers = new ArrayList<>();
    for (Aegis host : hosts) {
      writers.add(
          inBackground(
              () -> {
                note(host, 500);
                return host.audit().verify().faults();
              }));
    }

    for (Future<List<String>> writer : writers) {
      assertThat(writer.get()).as("while others write").isEmpty();
    }
    assertThat(other.waitFor()).isZero();
    assertThat(hosts.get(0).audit().verify().faults()).isEmpty();
    assertThat(records(hosts.get(0))).hasSize(1500);
  }

  @Test
  void anAgentsTextStaysOneBoundedField() throws IOException {
    Aegis host = host();
    String name = "a\"}\n{\"v\":1,\ud83d" + "x".repeat(100_000);
    Thread.currentThread().interrupt();
    host.conversation().refused(name, "test", "unknown");
    assertThat(Thread.interrupted()).isTrue();

    assertThat(records(host))
        .singleElement()
        .extracting(record -> record.get("tool").asText())
        .asString()
        .startsWith("a\"}\n{")
        .hasSize(512);
    assertThat(host.audit().verify().faults()).isEmpty();
  }
}
