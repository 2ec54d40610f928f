package aegis.images.format;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ImageNameTest {
  @ParameterizedTest
  @CsvSource({
    "python, docker.io/library/python:latest",
    "index.docker.io/library/python:3, docker.io/library/python:3",
    "mcp/time, docker.io/mcp/time:latest",
    "localhost/a, localhost/a:latest",
    "Example.com:5000/a/b:V1, example.com:5000/a/b:V1",
    "[::1]:5000/a, [::1]:5000/a:latest"
  })
  void aReferenceIsCompletedAsDockerDoes(String reference, String full) throws ImageException {
    assertThat(ImageName.parse(reference)).hasToString(full);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", "Python", "a/../b", "https://example.com/a", "a@sha256:12", "a b", "-a", "a:"})
  void aMalformedReferenceIsRefusedWithTheRightForm(String reference) {
    assertThatThrownBy(() -> ImageName.parse(reference))
        .hasMessageContaining("Write [REGISTRY/]NAME");
  }

  @Property(seed = "17")
  void aFullNameParsesToItselfAndHoldsNoPathThatLeadsUp(
      @ForAll @Chars({'a', 'b', '1', '.', '/', ':', '-'}) @StringLength(max = 10) String text) {
    ImageName.tryParse(text)
        .ifPresent(
            name -> {
              assertThat(ImageName.tryParse(name.toString())).contains(name);
              assertThat(name.registry() + "/" + name.repository())
                  .doesNotStartWith(".")
                  .doesNotContain("/.");
            });
  }
}
