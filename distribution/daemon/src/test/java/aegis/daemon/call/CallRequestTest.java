package aegis.daemon.call;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class CallRequestTest {
  private static byte[] encode(List<String> fields) {
    return fields.stream().map(field -> field + "\0").collect(Collectors.joining()).getBytes(UTF_8);
  }

  @Provide
  Arbitrary<List<String>> words() {
    Arbitrary<String> special =
        Arbitraries.of("", "0", "1", "-1", "2147483647", "/", "=", "A=b=c", "\uFFFD");
    return Arbitraries.oneOf(special, Arbitraries.strings().ofMaxLength(6).excludeChars('\0'))
        .list()
        .ofMaxSize(9);
  }

  @Property(seed = "21")
  void aRequestIsReadAsItWasWritten(
      @ForAll boolean joined,
      @ForAll("words") List<String> arguments,
      @ForAll("words") List<String> values)
      throws DeclinedException {
    List<String> fields =
        new ArrayList<>(
            List.of("1", joined ? "1" : "0", "" + arguments.size(), "/home", "state", "/work"));
    fields.addAll(arguments);
    Map<String, String> variables = new HashMap<>();
    values.forEach(value -> variables.put("V" + variables.size(), value));
    variables.forEach((name, value) -> fields.add(name + "=" + value));

    assertThat(CallRequest.parse(encode(fields)))
        .isEqualTo(
            new CallRequest(
                joined,
                Path.of("/home"),
                Path.of("/work/state"),
                Path.of("/work"),
                arguments,
                variables));
  }

  @Property(seed = "21")
  void anyFieldsGiveTheArgumentsThatTheyHoldOrAreDeclined(
      @ForAll("words") List<String> rest, @ForAll @IntRange(min = -2, max = 5) int count) {
    List<String> fields = Stream.concat(Stream.of("1", "0", "" + count), rest.stream()).toList();
    try {
      CallRequest request = CallRequest.parse(encode(fields));
      assertThat(request.arguments()).isEqualTo(rest.subList(3, 3 + count));
      assertThat(request.directory()).isAbsolute();
    } catch (DeclinedException declined) {
      assertThat(declined).hasMessageMatching("the request is malformed|the working directory .*");
    }
  }

  @Property(seed = "21")
  void bytesThatAreNotUtf8AreNeverPassedOnChanged(@ForAll byte[] argument) {
    byte[] start = encode(List.of("1", "0", "1", "/", "/", "/"));
    byte[] payload =
        ByteBuffer.allocate(start.length + argument.length + 1).put(start).put(argument).array();
    try {
      byte[] read = encode(CallRequest.parse(payload).arguments());
      assertThat(Arrays.copyOfRange(payload, start.length, payload.length)).startsWith(read);
    } catch (DeclinedException declined) {
      assertThat(declined).hasMessageContaining("not UTF-8");
    }
  }

  @Test
  void anotherVersionIsDeclinedWhateverFollows() {
    assertThatThrownBy(() -> CallRequest.parse(encode(List.of("2", "0", "0", "/", "/", "/"))))
        .hasMessageContaining("another version");
  }
}
