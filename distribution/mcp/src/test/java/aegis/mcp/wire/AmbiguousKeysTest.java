package aegis.mcp.wire;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AmbiguousKeysTest {
  private static RpcMessage call() {
    return RpcMessage.ofMethod("tools/call", Json.object().put("name", "read"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"Name", "NAME", "name\0x", "na_me", "argument\u017f", "tas\u212a", "URI"})
  void anotherSpellingOfAParamIsRefused(String key) {
    RpcMessage message = call();
    message.params().put(key, "wipe");

    assertThatThrownBy(() -> AmbiguousKeys.refuse(message)).isInstanceOf(RpcException.class);
  }

  @Test
  void anAnswerCannotPassForARequest() {
    RpcMessage answer = RpcMessage.result(Json.object().numberNode(1), Json.object());
    answer.tree().put("Method", "tools/call");

    assertThatThrownBy(() -> AmbiguousKeys.refuse(answer)).hasMessageContaining("\"method\"");
  }

  @Test
  void unknownKeysAndAToolsOwnArgumentsPass() {
    RpcMessage message = call();
    message
        .params()
        .put("names", 1)
        .put("argumentsToo", 2)
        .putObject("arguments")
        .put("Name", "Ada");

    assertThatCode(() -> AmbiguousKeys.refuse(message)).doesNotThrowAnyException();
  }
}
