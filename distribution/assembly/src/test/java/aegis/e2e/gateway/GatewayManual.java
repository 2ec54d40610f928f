package aegis.e2e.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.Distribution;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.Pattern;

/** Reads parts of {@code docs/gateway.md}, for tests that check the product against it. */
final class GatewayManual {
  private GatewayManual() {}

  /**
   * Returns the first group of each match in the section with this heading. Fails if there are
   * none.
   */
  static List<String> find(String heading, String regex) throws IOException {
    String page = Files.readString(Distribution.CHECKOUT.resolve("docs/gateway.md"));
    assertThat(page).contains("# " + heading + "\n");
    String section = page.split("# " + heading + "\n", 2)[1].split("\n##+ ", 2)[0];
    List<String> found =
        Pattern.compile(regex).matcher(section).results().map(match -> match.group(1)).toList();
    assertThat(found).as("%s under %s", regex, heading).isNotEmpty();
    return found;
  }

  static List<String> blocks(String heading, String language) throws IOException {
    return find(heading, "(?s)```" + language + "\n(.*?)```");
  }
}
