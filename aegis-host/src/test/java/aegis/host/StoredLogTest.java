package aegis.host;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.api.Grant;
import aegis.api.Limit;
import aegis.api.Request;
import aegis.api.Restriction;
import aegis.host.environment.StateFolder;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

/**
 * A log of version 1, with each event of the host itself, stays readable, and what reads it can
 * read a new one.
 */
class StoredLogTest extends HostFixture {
  private Aegis hostWithSample() throws IOException {
    Aegis host = start(builder().rung(rung).state(scratch.resolve("old")));
    Path folder = host.audit().folder();
    StateFolder.makePrivate(folder);
    for (String name : List.of("00000001.jsonl", "head")) {
      Files.copy(Path.of("src/test/resources/stored/audit-1", name), folder.resolve(name));
    }
    return host;
  }

  /** Lists each field as {@code EVENT.FIELD:TYPE}. */
  private static Set<String> shape(Aegis host) throws IOException {
    Set<String> fields = new TreeSet<>();
    for (JsonNode record : records(host)) {
      record.forEachEntry(
          (name, value) ->
              fields.add(record.get("event").asText() + "." + name + ":" + value.getNodeType()));
    }
    return fields;
  }

  @Test
  void theSampleVerifiesAndItsChainGoesOn() throws IOException {
    Aegis host = hostWithSample();
    long before = host.audit().verify().records();

    host.grant(tool("true").build()).capability().invoke(Request.empty());

    assertThat(before).isEqualTo(records(host).size() - 2).isGreaterThan(10);
    assertThat(host.audit().verify().faults()).isEmpty();
  }

  @Test
  void theSamplesHeadStillShowsALossOfRecords() throws IOException {
    Aegis host = hostWithSample();
    Files.write(host.audit().folder().resolve("00000001.jsonl"), new byte[0]);

    assertThat(host.audit().verify().faults()).singleElement().asString().contains("were written");
  }

  @Test
  void eachEventStillHasTheSamplesFields() throws IOException {
    Aegis host = host();
    causeEveryEvent(host);

    assertThat(shape(host)).containsAll(shape(hostWithSample()));
  }

  private void causeEveryEvent(Aegis host) throws IOException {
    Conversation conversation = host.conversation();
    conversation.grant(tool("true").secrecy("hr").build()).capability().invoke(Request.empty());
    conversation.declassify(conversation.label());
    conversation
        .grant(tool("yes").limit(Limit.OUTPUT, "1").build())
        .capability()
        .invoke(Request.empty());
    Files.writeString(
        host.audit().folder().resolve("00000001.jsonl"),
        "{\"v\":1,\"se",
        StandardOpenOption.APPEND);
    try (ServerSocket listener =
            new ServerSocket(0, 1, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}));
        Grant loan =
            conversation
                .grant(tool("cat").network("127.0.0.1:" + listener.getLocalPort()).build())
                .capability()
                .delegate(Restriction.none().withCalls(2).withLease(Duration.ofHours(1)))) {
      Server server = conversation.serve(loan.capability());
      server.request("tools/call").completed(1, 2);
      server.request("tools/call");
      rung.lastLaunch().network().resolves("example.com");
      rung.lastLaunch().network().connect("127.0.0.1", listener.getLocalPort()).close();
    }
  }
}
