package aegis.host.resolve;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.host.config.Tool;
import java.util.Map;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class CommandTemplateTest {
  private static final Tool TOOL =
      Tool.builder("t")
          .command("grep", "{a}{b}", "--x={a}", "{other}", "--", "{b}")
          .parameter("a", "{\"type\": \"string\"}")
          .parameter("b", "{\"type\": \"string\"}")
          .build();
  private static final CommandTemplate TEMPLATE = new CommandTemplate(TOOL, TOOL.command());

  @Property(seed = "1", tries = 1000)
  void aValueStaysInItsWordUnchangedAndNeverBecomesAnOption(
      @ForAll("values") String a, @ForAll("values") String b) {
    Map<String, String> arguments = Map.of("a", a, "b", b);

    if ((a + b).startsWith("-")) {
      assertThatThrownBy(() -> TEMPLATE.expand(arguments)).hasMessageContaining("with a dash");
    } else {
      assertThat(TEMPLATE.expand(arguments))
          .containsExactly("grep", a + b, "--x=" + a, "{other}", "--", b);
    }
  }

  @Provide
  Arbitrary<String> values() {
    return Arbitraries.of(
            "-", "--", "{a}", "{b}", "{", "}", " ", "\n", "$0", "\\", "'", "\"", "é", "x")
        .list()
        .ofMaxSize(4)
        .map(parts -> String.join("", parts));
  }
}
