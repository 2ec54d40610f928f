package aegis.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import aegis.host.config.Config;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DocsTest extends HostFixture {
  private static final String AROUND_EXAMPLES =
      """
      package docs;

      import aegis.api.*;
      import aegis.host.*;
      import aegis.host.config.*;
      import java.nio.charset.StandardCharsets;
      import java.nio.file.Path;
      import java.time.Duration;
      import java.util.List;

      class Examples {
        Aegis aegis;
        Capability capability;

        void all() throws Exception { {%s} }
      }
      """;

  private static List<String> examples(String page, String language) throws IOException {
    List<String> blocks =
        Pattern.compile("(?ms)^```" + language + "\n(.*?)^```")
            .matcher(Files.readString(Path.of("../docs", page)))
            .results()
            .map(block -> block.group(1))
            .toList();
    assertThat(blocks).isNotEmpty();
    return blocks;
  }

  @ParameterizedTest
  @ValueSource(strings = {"yaml", "json"})
  void everyExampleOfAConfigIsRead(String format) throws IOException {
    for (String example : examples("config.md", format)) {
      assertThat(Config.read(file("aegis." + format, example)).tools()).isNotEmpty();
    }
  }

  @Test
  void everyExampleOfJavaCompiles() throws IOException {
    String source = AROUND_EXAMPLES.formatted(String.join("} {", examples("embedding.md", "java")));

    assertThatCode(
            () -> new TestJar(scratch).compiling(List.of(TestJar.locationOf(Aegis.class)), source))
        .doesNotThrowAnyException();
  }
}
