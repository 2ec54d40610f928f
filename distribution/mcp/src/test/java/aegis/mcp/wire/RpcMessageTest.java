package aegis.mcp.wire;

import static aegis.mcp.JsonSamples.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.mcp.JsonSamples;
import aegis.mcp.memory.MemoryBudget;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RpcMessageTest {
  private static RawMessage raw(String text) {
    return raw(text.getBytes(UTF_8));
  }

  private static RawMessage raw(byte[] bytes) {
    return RawMessage.whole(bytes, new MemoryBudget(64 << 20).open(), Duration.ZERO);
  }

  @Provide
  Arbitrary<String> damaged() {
    return JsonSamples.damaged(
        "{\"jsonrpc\":\"2.0\",\"method\":\"tools/call\",\"params\":{\"name\":\"a\",\"n\":[1.5]},\"id\":12}");
  }

  @Provide
  Arbitrary<JsonNode> values() {
    return JsonSamples.values("id", "method", "params", "result", "error", "_meta");
  }

  @Property(seed = "2", tries = 2000)
  void damagedTextIsAMessageOrGetsAWellFormedError(@ForAll("damaged") String text) {
    RawMessage raw = raw(text);
    RpcMessage message;
    try {
      message = RpcMessage.of(raw.parse(Protocol.MAX_VALUES));
    } catch (RpcException e) {
      message = e.toResponse(raw.recoverId());
      assertThat(message.error().path("code").asInt())
          .isIn(RpcException.PARSE_ERROR, RpcException.INVALID_REQUEST);
    }
    assertThat(RpcMessage.of(raw(Json.bytes(message.tree())).parse(Protocol.MAX_VALUES)).id())
        .isEqualTo(message.id());
  }

  @Property(seed = "3")
  void anyValueTravelsUnchangedOnOneLine(@ForAll("values") JsonNode value) {
    byte[] line = Json.line(value);

    assertThat(Arrays.copyOf(line, line.length - 1)).doesNotContain('\n', '\r');
    assertThat(raw(line).parse(Protocol.MAX_VALUES)).isEqualTo(value);
  }

  private static long count(JsonNode value) {
    return 1 + value.valueStream().mapToLong(RpcMessageTest::count).sum();
  }

  @Property(seed = "7")
  void valuesAreCountedWithoutParsing(@ForAll("values") JsonNode value) {
    assertThat(JsonSize.of(Json.bytes(value)).values()).isEqualTo(count(value));
    assertThat(JsonSize.of(value.toPrettyString().getBytes(UTF_8)).values())
        .isEqualTo(count(value));
  }

  @Property(seed = "9", tries = 50)
  void textThatStaysInUtf8IsWrittenAsTheSameString(@ForAll @StringLength(max = 8) String piece)
      throws IOException {
    byte[] bytes = (piece + "\ud83d\ude00").repeat(3000).getBytes(UTF_8);

    assertThat(Json.parse(Json.bytes(Utf8Text.node(bytes))).asText())
        .isEqualTo(new String(bytes, UTF_8));
  }

  @Test
  void quotedTextCannotCloseItsQuotesOrItsLine() {
    assertThat(UntrustedText.quoted("a\".\nb\\")).isEqualTo("\"a\\\".\\nb\\\\\"");
  }

  @Test
  void anIdThatMayBeCutShortIsNoId() {
    assertThat(raw("{\"id\":12,\"method\":").recoverId().asInt()).isEqualTo(12);
    assertThat(raw("{\"id\":12").recoverId().isNull()).isTrue();
  }

  @Test
  void numbersKeepEveryDigit() {
    String text = "[12345678901234567890123,0.1000000000000000000001,1.50]";

    assertThat(Json.bytes(raw(text).parse(Protocol.MAX_VALUES))).asString(UTF_8).isEqualTo(text);
  }

  @Test
  void deepNestingIsAnErrorAndNoOverflow() {
    RawMessage raw = raw("{\"id\":3,\"params\":" + "[".repeat(100_000));

    assertThatThrownBy(() -> raw.parse(Protocol.MAX_VALUES))
        .isInstanceOf(RpcException.class)
        .hasMessageContaining("nested");
    assertThat(raw.recoverId().asInt()).isEqualTo(3);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          7                                                    | a JSON object
          {'id':1,'method':'a'}                                | jsonrpc
          {'jsonrpc':'2.0','id':1,'method':5}                  | method must be a string
          {'jsonrpc':'2.0','id':null,'method':'a'}             | id must be
          {'jsonrpc':'2.0','id':1,'method':'a','params':[]}    | params must be an object
          {'jsonrpc':'2.0','id':1,'error':{'code':'x'}}        | a code and a message
          {'jsonrpc':'2.0','id':1,'result':5}                  | a result object
          """)
  void aWrongShapeIsNamed(String text, String complaint) {
    assertThatThrownBy(() -> RpcMessage.of(json(text))).hasMessageContaining(complaint);
  }

  @Test
  void changingACopyLeavesTheOriginal() {
    String text = "{'jsonrpc':'2.0','id':1,'method':'a','params':{'name':'x','_meta':{'k':1}}}";
    RpcMessage original = RpcMessage.of(json(text));

    RpcMessage copy = original.copy().withId(json("2"));
    Json.child(copy.params().put("name", "y"), "_meta").put("k", 2);

    assertThat(original.tree()).isEqualTo(json(text));
  }

  @Test
  void whatATerminalWouldHideIsSpeltOut() {
    assertThat(UntrustedText.visible("é\u001b[2J\u200b\udb40\udc41\n"))
        .isEqualTo("é\\u001b[2J\\u200b\\udb40\\udc41\n");
  }
}
