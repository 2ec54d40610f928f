package aegis.host.config;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.spi.Endpoint;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EndpointParserTest {
  @Property(seed = "1", tries = 3000)
  void anyTextIsRefusedOrReadAsAnEndpointThatReadsBackAlike(@ForAll("texts") String text) {
    Endpoint endpoint;
    try {
      endpoint = EndpointParser.parse(text);
    } catch (ConfigException refused) {
      assertThat(refused).hasMessageContaining(". ");
      return;
    }
    assertThat(EndpointParser.parse(endpoint.toString())).isEqualTo(endpoint);
    assertThat(endpoint.host()).matches("(\\*\\.)?[a-z0-9_.:-]+");
  }

  @Provide
  Arbitrary<String> texts() {
    Arbitrary<String> host =
        Arbitraries.of(
                "a",
                "B",
                "é",
                "。",
                ".",
                "*",
                "*.",
                "-",
                "0",
                "1",
                "127.0.0.",
                "0x",
                "[",
                "]",
                "::",
                ":",
                "%",
                "/",
                "@",
                "\n",
                "http://")
            .list()
            .ofMaxSize(5)
            .map(parts -> String.join("", parts));
    return host.flatMap(
        name -> Arbitraries.of("", ":443", ":443", ":0", ":99999999999").map(name::concat));
  }

  @ParameterizedTest
  @CsvSource({
    "API.Example.COM.:443, api.example.com:443",
    "bücher.example:80, xn--bcher-kva.example:80",
    "[::FFFF:10.0.0.1]:1, 10.0.0.1:1"
  })
  void eachHostHasOneSpelling(String written, String meant) {
    assertThat(EndpointParser.parse(written)).hasToString(meant);
  }
}
