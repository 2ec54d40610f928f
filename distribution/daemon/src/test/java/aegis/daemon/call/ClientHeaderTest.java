package aegis.daemon.call;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.daemon.control.ControlFrame;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ClientHeaderTest {
  @Test
  void theClientHasTheDaemonsNumbers() throws IOException {
    String header = Files.readString(Path.of("src/main/c/client/client.h"));
    List<String> types = Stream.of(ControlFrame.Type.values()).map(Enum::name).toList();

    assertThat(header)
        .contains(
            "CALL_PROTOCOL = " + CallRequest.PROTOCOL + ",",
            "MAX_PAYLOAD = " + ControlFrame.MAX_PAYLOAD + ",",
            "MAX_CHUNK = " + ClientProcess.MAX_CHUNK + ",");
    assertThat(Pattern.compile("FRAME_(\\w+) = (\\d+)").matcher(header).results())
        .isNotEmpty()
        .allSatisfy(
            frame ->
                assertThat(types.indexOf(frame.group(1)))
                    .as(frame.group())
                    .isEqualTo(Integer.parseInt(frame.group(2))));
  }
}
