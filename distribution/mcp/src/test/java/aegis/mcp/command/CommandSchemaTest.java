package aegis.mcp.command;

import static aegis.mcp.JsonSamples.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.host.config.Tool;
import com.fasterxml.jackson.databind.JsonNode;
import java.util.Map;
import org.junit.jupiter.api.Test;

class CommandSchemaTest {
  private final CommandSchema schema =
      new CommandSchema(
          Tool.builder("head")
              .command("head", "{count}", "{file}", "{tree}")
              .parameter("count", "{\"type\":\"integer\",\"default\":10}")
              .parameter("file", "{\"type\":\"string\"}")
              .parameter("tree", "{\"type\":\"array\",\"items\":{\"$ref\":\"#\"},\"default\":[]}")
              .build());

  @Test
  void onlyAParameterWithoutADefaultIsRequired() {
    JsonNode input = schema.definition("head").path("inputSchema");

    assertThat(input.path("required")).isEqualTo(json("['file']"));
    assertThat(input.at("/properties/input/type").asText()).isEqualTo("string");
  }

  @Test
  void aSchemaThatRefersToItselfStillDoes() {
    assertThat(schema.definition("head").at("/inputSchema/properties/tree/items/$ref").asText())
        .isEqualTo("#/properties/tree");
  }

  @Test
  void valuesBecomeTextAndNullLeavesTheDefault() {
    assertThat(schema.request(json("{'count':3.0,'file':'a b','tree':[[]]}")).arguments())
        .isEqualTo(Map.of("count", "3", "file", "a b", "tree", "[[]]"));
    assertThat(schema.request(json("{'count':null,'file':'a','input':null}")).arguments())
        .isEqualTo(Map.of("file", "a"));
  }

  @Test
  void aValueOfTheWrongTypeIsRefused() {
    assertThatThrownBy(() -> schema.request(json("{'file':['a']}")))
        .hasMessage("the argument \"file\" must be of type string, not array");
    assertThatThrownBy(() -> schema.request(json("{'input':5}"))).hasMessageContaining("\"input\"");
  }
}
