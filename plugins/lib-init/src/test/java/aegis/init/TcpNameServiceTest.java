package aegis.init;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.spi.Connection;
import java.io.IOException;
import java.util.HexFormat;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TcpNameServiceTest {
  /** A query, with its length, for the address of "a". */
  private static final byte[] QUERY =
      HexFormat.of().parseHex("0013" + "000701000001000000000000" + "016100" + "00010001");

  private final Connection server =
      new TcpNameService(name -> Optional.of(0x7F800001)).connect("", 0);

  @Test
  void eachQueryOfAConnectionIsAnswered() throws IOException {
    server.output().write(QUERY);
    server.output().write(QUERY);
    server.output().close();

    assertThat(HexFormat.of().formatHex(server.input().readAllBytes()))
        .matches("(00230007.{58}7f800001){2}");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aClientThatSendsWithoutEndIsCutOff(boolean wellFormed) {
    assertThatThrownBy(
            () -> {
              for (int i = 0; i < 1000; i++) {
                server.output().write(wellFormed ? QUERY : new byte[] {-1});
              }
            })
        .isInstanceOf(IOException.class);
  }
}
