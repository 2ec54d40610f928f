package aegis.rung.kubernetes.pod;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.spi.RungException;
import aegis.testing.LocalRungContext;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PodOptionsTest {
  private static PodOptions parse(String key, String value) throws RungException {
    return PodOptions.of(
        new LocalRungContext(Path.of("."), Map.of("init-image", "init", key, value)));
  }

  @Test
  void eachFormOfATolerationIsRead() throws RungException {
    assertThat(parse("tolerations", " a.io/b=c:NoExecute, spot ,").tolerations())
        .containsExactly(
            Map.of("key", "a.io/b", "operator", "Equal", "value", "c", "effect", "NoExecute"),
            Map.of("key", "spot", "operator", "Exists"));
  }

  @ParameterizedTest
  @CsvSource({
    "node-selector,pool",
    "tolerations,a:Never",
    "pull-secrets,A b",
    "start-timeout,10",
    "max-transfer,0MiB"
  })
  void aMalformedValueIsNamedWithAnExample(String key, String value) {
    assertThatThrownBy(() -> parse(key, value))
        .hasMessageContaining(key, value)
        .isInstanceOfSatisfying(
            RungException.class, e -> assertThat(e.fix()).startsWith("Write it as in "));
  }

  @Property(seed = "1")
  void anyTextIsReadOrRefusedInOnePrintableLine(@ForAll String text) {
    for (String key :
        List.of("node-selector", "tolerations", "pull-secrets", "start-timeout", "max-transfer")) {
      try {
        assertThat(parse(key, text).maxTransfer()).isPositive();
      } catch (RungException e) {
        assertThat(e.reason()).contains(key).doesNotContainPattern("\\p{Cc}");
      }
    }
  }
}
