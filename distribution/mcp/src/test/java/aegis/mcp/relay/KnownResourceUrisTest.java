package aegis.mcp.relay;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.regex.Pattern;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;

class KnownResourceUrisTest {
  @Property(seed = "6", tries = 2000)
  void aTemplateFitsWhatItsRegularExpressionWould(
      @ForAll @Chars({'a', '/', '*'}) @StringLength(max = 5) String pattern,
      @ForAll @Chars({'a', '/'}) @StringLength(max = 6) String uri) {
    assertThat(KnownResourceUris.fits(pattern.replace("*", "{x}"), uri))
        .isEqualTo(Pattern.matches(pattern.replace("*", ".*"), uri));
  }
}
