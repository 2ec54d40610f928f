package aegis.mcp.pins;

import static aegis.mcp.Samples.object;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.host.config.ConfigException;
import aegis.mcp.Samples;
import aegis.mcp.wire.Json;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PinsTest {
  private static final String READ =
      "{'name':'read','description':'Reads a note','inputSchema':{'type':'object'}}";
  private static final String CHANGED = READ.replace("Reads a note", "Reads your keys");
  private static final String ADDED = "{'name':'send','inputSchema':{'type':'object'}}";

  private static Sighting seen(String... tools) {
    return Sighting.of("Keeps notes.", Stream.of(tools).map(Samples::object).toList());
  }

  private static PinFile at(Path file) {
    return new PinFile(file, Path.of("/srv/agent/aegis.yaml"), "notes");
  }

  private static String sample() throws IOException {
    try (InputStream in = requireNonNull(PinsTest.class.getResourceAsStream("version-1.json"))) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  @Test
  void theFirstFormatStillOpensAndIsStillWritten(@TempDir Path folder) throws IOException {
    PinFile fresh = at(folder.resolve("fresh.json"));
    fresh.see(seen(READ));
    fresh.see(seen(READ, ADDED));

    Pins pins = at(Files.writeString(folder.resolve("old.json"), sample())).read().orElseThrow();

    assertThat(pins.instructions()).containsExactly("Keeps notes.");
    assertThat(pins.tools()).containsExactly(object(READ));
    assertThat(pins.withheld().tools().values()).containsExactly(object(ADDED));
    assertThat(Json.parse(Files.readAllBytes(folder.resolve("fresh.json"))))
        .isEqualTo(Json.parse(sample().getBytes(UTF_8)));
  }

  @Test
  void onlyTheFirstSightIsTrusted(@TempDir Path folder) {
    at(folder.resolve("a.json")).see(seen(READ));

    Pins pins = at(folder.resolve("a.json")).see(seen(CHANGED, ADDED));

    assertThat(pins.unapproved(seen(CHANGED, ADDED)).tools()).containsOnlyKeys("read", "send");
    assertThat(pins.unapproved(seen(READ)).tools()).isEmpty();
  }

  @Test
  void theOrderOfKeysIsNoChange() {
    String shuffled =
        "{'inputSchema':{'type':'object'},'description':'Reads a note','name':'read'}";

    assertThat(Pins.approving(seen(READ)).unapproved(seen(shuffled)).tools()).isEmpty();
  }

  @Test
  void approvingShowsEachChangeAndDropsTheOldForm() {
    Pins old = Pins.approving(seen(READ)).noting(seen(READ, ADDED));

    Pins next = old.after(seen(CHANGED));

    assertThat(next.tools()).containsExactly(object(CHANGED), object(ADDED));
    assertThat(Difference.between(old, next))
        .containsExactly(
            "changed tool \"read\"",
            "  - description: \"Reads a note\"",
            "  + description: \"Reads your keys\"",
            "added tool \"send\"",
            "  + inputSchema: {\"type\":\"object\"}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''                             | it is not JSON
          {"version":1,"tools":[         | it is not JSON
          {"tools":[]}                   | it has no version
          {"version":2}                  | from a newer Aegis
          {"version":1,"tools":[7]}      | is damaged
          """)
  void anUnusableFileIsNoFirstSightAndIsKept(String text, String cause, @TempDir Path folder)
      throws IOException {
    Path file = Files.writeString(folder.resolve("a.json"), text);

    assertThatThrownBy(() -> at(file).see(seen(READ)))
        .isInstanceOf(ConfigException.class)
        .hasMessageContainingAll(cause, file.toString(), "Restore");
    assertThat(file).hasContent(text);
  }

  @Provide
  Arbitrary<String> damaged() throws IOException {
    return Samples.damaged(sample());
  }

  @Property(seed = "5", tries = 1000)
  void aDamagedFileIsRefusedOrCanBeWrittenBack(@ForAll("damaged") String text) throws IOException {
    Pins pins;
    try {
      pins = Pins.parse(text.getBytes(UTF_8));
    } catch (IOException e) {
      assertThat(e).hasMessageStartingWith("it");
      return;
    }
    assertThat(Pins.parse(Json.bytes(pins.toJson("a", "b")))).isEqualTo(pins);
  }
}
