package aegis.daemon.control;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class ControlFrameTest {
  private static ControlFrame read(byte[] bytes) throws IOException {
    return ControlFrame.read(new DataInputStream(new ByteArrayInputStream(bytes)));
  }

  @Property(seed = "16")
  void aFrameIsReadAsItWasWritten(@ForAll ControlFrame.Type type, @ForAll byte[] payload)
      throws IOException {
    ControlFrame frame = read(new ControlFrame(type, payload).encoded());

    assertThat(frame.type()).isEqualTo(type);
    assertThat(frame.payload()).isEqualTo(payload);
  }

  @Property(seed = "16")
  void anyBytesGiveAFrameThatTheyBeginWithOrAreRefused(@ForAll byte[] bytes) {
    try {
      assertThat(bytes).startsWith(read(bytes).encoded());
    } catch (IOException refused) {
      assertThat(refused).isInstanceOfAny(EOFException.class, ProtocolException.class);
    }
  }

  @Test
  void theFramesThatStopADaemonOfAnyReleaseKeepTheirNumbers() {
    assertThat(List.of(ControlFrame.Type.values()))
        .map(Enum::name)
        .startsWith("HELLO", "REQUEST", "RESULT", "ERROR");
  }
}
