package aegis.api;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RequestTest {
  @Test
  void theInputCannotBeChangedThroughTheArrayThatGaveItOrAStreamThatTakesIt() throws IOException {
    byte[] bytes = {1, 2};
    Request request = Request.of(bytes);

    bytes[0] = 9;
    request
        .input()
        .transferTo(
            new ByteArrayOutputStream() {
              @Override
              public synchronized void write(byte[] taken, int offset, int length) {
                Arrays.fill(taken, (byte) 9);
              }
            });

    assertThat(request.input()).hasBinaryContent(new byte[] {1, 2});
  }

  @Test
  void addingAnArgumentLeavesTheOriginalAsItWas() {
    Request first = Request.of("text").withArgument("a", "1");

    Request second = first.withArgument("a", "2");

    assertThat(first.arguments()).isEqualTo(Map.of("a", "1")).isUnmodifiable();
    assertThat(second.arguments()).isEqualTo(Map.of("a", "2"));
    assertThat(second.input()).hasContent("text");
  }
}
