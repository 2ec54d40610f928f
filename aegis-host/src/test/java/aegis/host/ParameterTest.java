package aegis.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.api.Capability;
import aegis.api.Outcome;
import aegis.api.Request;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ParameterTest extends HostFixture {
  private Capability echo(String schema) {
    return grant(tool("printf", "[%s]", "{value}").parameter("value", schema));
  }

  private static Outcome call(Capability tool, String value) {
    return tool.invoke(Request.empty().withArgument("value", value));
  }

  @ParameterizedTest
  @ValueSource(strings = {"two words", "", "*", "it's", "$HOME", "a\nb", "{value}", "$1\\", "é"})
  void aValueArrivesAsOneUnchangedArgument(String value) {
    assertThat(call(echo("{\"type\": \"string\"}"), value).stdoutText())
        .isEqualTo("[" + value + "]");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {"type": "integer", "maximum": 9}     | 7       | 10
          {"type": "integer"}                   | 7       | ' 7'
          {"type": "integer"}                   | 7       | "7"
          {"type": "integer"}                   | 7       | 7 8
          {"type": "number", "maximum": 1}      | 0.5     | 1e999999999
          {"type": "boolean"}                   | true    | yes
          {"type": ["integer", "null"]}         | null    | x
          {"enum": [1, "a"]}                    | 1       | 2
          {"enum": ["-l", "-w"]}                | -l      | -c
          {"type": "string"}                    | a-b     | --output=x
          {"type": "string", "maxLength": 2}    | 12      | 123
          {"maxLength": 2}                      | 12      | 123
          {"pattern": "^[a-z]+$"}               | abc     | ["../../x"]
          {"anyOf": [{"type": "integer"}]}      | 1       | x
          {"properties": {"a": {"const": 1}}, "type": "object"} | {"a":1} | {"a":2,"a":1}
          """)
  void aValueMustFitItsSchema(String schema, String fit, String unfit) {
    Capability tool = echo(schema);

    assertThat(call(tool, fit).stdoutText()).isEqualTo("[" + fit + "]");
    assertThat(call(tool, unfit)).isInstanceOf(Outcome.Refused.class);
    assertThat(call(tool, unfit).message()).startsWith("the argument \"value\" ");
    assertThat(rung.specs).hasSize(1);
  }

  @Test
  void aLineEndDoesNotSlipPastAnAnchoredPattern() {
    assertThat(call(echo("{\"type\": \"string\", \"pattern\": \"^[a-z]+$\"}"), "abc\n"))
        .isInstanceOf(Outcome.Refused.class);
  }

  @Test
  void aValueThatOverflowsThePatternMatcherIsRefused() {
    Capability tool = echo("{\"type\": \"string\", \"pattern\": \"^(a|bc)*$\"}");

    assertThat(call(tool, "abc".repeat(40_000))).isInstanceOf(Outcome.Refused.class);
  }

  @Test
  void textThatNoProgramCouldBeGivenIsRefused() {
    Capability tool = echo("{}");

    assertThat(call(tool, "a\0b").message()).contains("NUL");
    assertThat(call(tool, "a" + (char) 0xD800).message()).contains("not valid Unicode");
  }

  @Test
  void aDashIsSafeAfterTwoDashesOrInsideAWord() {
    Capability after = grant(tool("echo", "--", "{value}").parameter("value", "{}"));
    Capability inside = grant(tool("echo", "--name={value}").parameter("value", "{}"));

    assertThat(call(after, "-x").stdoutText()).isEqualTo("-- -x\n");
    assertThat(call(inside, "-x").stdoutText()).isEqualTo("--name=-x\n");
  }

  @Test
  void aMissingArgumentTakesItsDefaultOrIsRefusedAndAnUnknownOneIsRefused() {
    assertThat(echo("{\"default\": 1.10}").invoke(Request.empty()).stdoutText())
        .isEqualTo("[1.10]");
    assertThat(echo("{}").invoke(Request.empty()).message()).endsWith("\"value\" is missing");
    assertThat(echo("{}").invoke(Request.empty().withArgument("valeu", "x")).message())
        .endsWith("Did you mean \"value\"?");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "{",
        "[]",
        "{\"type\": \"text\"}",
        "{\"maxLenght\": 3}",
        "{\"pattern\": \"(\"}",
        "{\"type\": \"integer\", \"default\": \"x\"}",
        "{\"$ref\": \"#/nowhere\"}",
        "{\"$ref\": \"#\"}"
      })
  void anUnsoundSchemaIsRefusedWhenTheToolIsGranted(String schema) {
    assertThat(refusal(tool("echo", "{value}").parameter("value", schema)))
        .startsWith("parameters: value has an unsound JSON Schema");
  }

  @Test
  void aSchemaCannotReferToAFile() throws IOException {
    String schema = "{\"$ref\": \"" + file("other.json", "{}").toUri() + "\"}";

    assertThat(refusal(tool("echo", "{value}").parameter("value", schema))).contains("unsound");
  }

  @Test
  void aSchemaFetchesNoUrl() throws IOException {
    try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      String schema = "{\"$ref\": \"http://127.0.0.1:" + server.getLocalPort() + "/a.json\"}";

      assertThat(refusal(tool("echo", "{value}").parameter("value", schema))).contains("unsound");
      server.setSoTimeout(1);
      assertThatThrownBy(server::accept).isInstanceOf(InterruptedIOException.class);
    }
  }

  @Test
  void aFormatIsNotChecked() {
    assertThat(call(echo("{\"type\": \"string\", \"format\": \"date-time\"}"), "soon").stdoutText())
        .isEqualTo("[soon]");
  }

  @Test
  void aParameterMustBeUsedAndCannotChooseTheProgram() {
    assertThat(refusal(tool("{value}").parameter("value", "{}")))
        .contains("would choose the program");
    assertThat(refusal(tool("echo").parameter("value", "{}"))).contains("is not used");
    assertThat(check(tool("echo", "{typo}", "{}", "{print $1}")).notes())
        .containsExactly("{typo} is passed as it stands, since the tool has no such parameter");
  }
}
