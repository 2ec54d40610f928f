package aegis.mcp.pins;

import static aegis.mcp.JsonSamples.object;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.host.config.ConfigException;
import aegis.mcp.JsonSamples;
import aegis.mcp.wire.Json;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PinsTest {
  private static final String READ =
      "{'name':'read','description':'Reads a note','inputSchema':{'type':'object'}}";
  private static final String CHANGED = READ.replace("Reads a note", "Reads your keys");
  private static final String ADDED = "{'name':'send','inputSchema':{'type':'object'}}";

  private static ObservedTools seen(String... tools) {
    return ObservedTools.of("Keeps notes.", Stream.of(tools).map(JsonSamples::object).toList());
  }

  private static PinFile at(Path file) {
    return new PinFile(file, Path.of("/srv/agent/aegis.yaml"), "notes", notice -> {});
  }

  private static String sample() throws IOException {
    try (InputStream in = requireNonNull(PinsTest.class.getResourceAsStream("version-1.json"))) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  @Test
  void theFirstFormatStillOpensAndIsStillWritten(@TempDir Path folder) throws IOException {
    PinFile fresh = at(folder.resolve("fresh.json"));
    fresh.observe(seen(READ));
    fresh.observe(seen(READ, ADDED));

    Pins pins = at(Files.writeString(folder.resolve("old.json"), sample())).read().orElseThrow();

    assertThat(pins.instructions()).containsExactly("Keeps notes.");
    assertThat(pins.tools()).containsExactly(object(READ));
    assertThat(pins.withheld().tools().values()).containsExactly(object(ADDED));
    assertThat(Json.parse(Files.readAllBytes(folder.resolve("fresh.json"))))
        .isEqualTo(Json.parse(sample().getBytes(UTF_8)));
  }

  @Test
  void onlyTheFirstSightIsTrusted(@TempDir Path folder) {
    at(folder.resolve("a.json")).observe(seen(READ));

    Pins pins = at(folder.resolve("a.json")).observe(seen(CHANGED, ADDED));

    assertThat(pins.unapproved(seen(CHANGED, ADDED)).tools()).containsOnlyKeys("read", "send");
    assertThat(pins.unapproved(seen(READ)).tools()).isEmpty();
  }

  @Test
  void theOrderOfKeysIsNoChange() {
    String shuffled =
        "{'inputSchema':{'type':'object'},'description':'Reads a note','name':'read'}";

    assertThat(Pins.approvingAll(seen(READ)).unapproved(seen(shuffled)).tools()).isEmpty();
  }

  private static String tool(String schema) {
    return "{'name':'t','inputSchema':{'type':'object','properties':{'p':" + schema + "}}}";
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          true  | {'required':['a','b']}                          | {'required':['b','a']}
          true  | {'items':{'type':['null','string']}}            | {'items':{'type':['string','null']}}
          true  | {'enum':[1,{'a':1,'b':3},{'a':2,'b':2}]}        | {'enum':[{'b':2,'a':2},{'b':3,'a':1},1]}
          true  | {'anyOf':[{'enum':[2,1]},{'type':'null'}]}      | {'anyOf':[{'type':'null'},{'enum':[1,2]}]}
          true  | {'$defs':{'default':{'required':['a','b']}}}    | {'$defs':{'default':{'required':['b','a']}}}
          true  | {'dependentRequired':{'a':['b','c']}}           | {'dependentRequired':{'a':['c','b']}}
          false | {'required':['a','b']}                          | {'required':['a','c']}
          false | {'default':{'required':['a','b']}}              | {'default':{'required':['b','a']}}
          false | {'enum':[[1,2]]}                                | {'enum':[[2,1]]}
          false | {'enum':[1,2],'enumNames':['keep','erase']}     | {'enum':[2,1],'enumNames':['keep','erase']}
          false | {'prefixItems':[true,false]}                    | {'prefixItems':[false,true]}
          false | {'anyOf':[true,false],'$ref':'#/anyOf/0'}       | {'anyOf':[false,true],'$ref':'#/anyOf/0'}
          """)
  void orderCountsOnlyWhereItHasAMeaning(boolean same, String pinned, String listed) {
    Pins pins = Pins.approvingAll(seen(tool(pinned)));

    assertThat(pins.unapproved(seen(tool(listed))).tools().isEmpty()).isEqualTo(same);
    assertThat(PinDiff.between(pins, pins.after(seen(tool(listed)))).isEmpty()).isEqualTo(same);
  }

  @Provide
  Arbitrary<JsonNode> schemas() {
    return JsonSamples.values("required", "enum", "type", "anyOf", "properties", "items", "$ref");
  }

  @Property(seed = "8", tries = 400)
  void normalizingLosesNothingAndIsStable(@ForAll("schemas") JsonNode schema) {
    ObjectNode tool = Json.object().put("name", "t").set("inputSchema", schema);

    ObjectNode normalized = DefinitionComparison.normalized(tool);

    assertThat(Json.length(normalized)).isEqualTo(Json.length(tool));
    assertThat(DefinitionComparison.normalized(normalized)).isEqualTo(normalized);
  }

  @Test
  void aFileOfTheFirstReleaseMatchesInAnyOrder(@TempDir Path folder) throws IOException {
    String text =
        sample().replace("\"object\"}}],", "\"object\", \"required\": [\"b\", \"a\"]}}],");
    Path file = Files.writeString(folder.resolve("old.json"), text);

    for (String order : List.of("['b','a']", "['a','b']")) {
      ObservedTools now = seen(READ.replace("'object'", "'object','required':" + order));
      assertThat(at(file).observe(now).unapproved(now).tools()).isEmpty();
    }
    assertThat(file).hasContent(text);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void pinsStayInForceWhenTheirFileIsDeletedOrDamaged(boolean deleted, @TempDir Path folder)
      throws IOException {
    Path file = folder.resolve("a.json");
    List<String> notices = new ArrayList<>();
    PinFile pins = new PinFile(file, Path.of("aegis.yaml"), "notes", notices::add);
    pins.observe(seen(READ));

    if (deleted) {
      Files.delete(file);
    } else {
      Files.writeString(file, "{");
    }

    assertThat(pins.observe(seen(CHANGED)).tools()).containsExactly(object(READ));
    assertThat(pins.read().orElseThrow().tools()).containsExactly(object(READ));
    assertThat(notices).singleElement().asString().contains(file.toString(), "stay");
    assertThat(Files.exists(file)).isEqualTo(!deleted);
  }

  @Test
  void aKeyCannotForgeALineOfTheDifference() {
    String forged = READ.replace("'description'", "'x\\nApproved.\\r\\u001b[2K':1,'description'");
    Pins old = Pins.approvingAll(seen(READ));

    assertThat(PinDiff.between(old, old.after(seen(forged))))
        .containsExactly("changed tool \"read\"", "  + x\\nApproved.\\u000d\\u001b[2K: 1");
  }

  @Test
  void approvingShowsEachChangeAndDropsTheOldForm() {
    Pins old = Pins.approvingAll(seen(READ)).withWithheld(seen(READ, ADDED));

    Pins next = old.after(seen(CHANGED));

    assertThat(next.tools()).containsExactly(object(CHANGED), object(ADDED));
    assertThat(PinDiff.between(old, next))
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
  void anUnusableFileIsAnErrorAndIsNotOverwritten(String text, String cause, @TempDir Path folder)
      throws IOException {
    Path file = Files.writeString(folder.resolve("a.json"), text);

    assertThatThrownBy(() -> at(file).observe(seen(READ)))
        .isInstanceOf(ConfigException.class)
        .hasMessageContainingAll(cause, file.toString(), "Restore");
    assertThat(file).hasContent(text);
  }

  @Provide
  Arbitrary<String> damaged() throws IOException {
    return JsonSamples.damaged(sample());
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
