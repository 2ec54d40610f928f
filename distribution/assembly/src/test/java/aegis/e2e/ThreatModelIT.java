package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.Distribution;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The threat model names a test for each promise, and none may be renamed or removed unnoticed. */
class ThreatModelIT {
  private static final Pattern NAMED = Pattern.compile("`(\\w+)(?:\\.(\\w+))?`|(\"[^\"]+\")");

  @Test
  void eachPromiseNamesTestsThatExist() throws IOException {
    Map<Path, String> sources = new HashMap<>();
    try (Stream<Path> files = Files.walk(Distribution.CHECKOUT)) {
      for (Path file : files.filter(path -> path.toString().endsWith(".java")).toList()) {
        sources.put(file, Files.readString(file));
      }
    }
    List<String> tests =
        Files.readAllLines(Distribution.CHECKOUT.resolve("docs/threat-model.md")).stream()
            .filter(line -> line.startsWith("| "))
            .skip(1)
            .map(row -> row.split("\\|", -1)[2])
            .toList();
    assertThat(tests).isNotEmpty().allMatch(NAMED.asPredicate());
    assertThat(tests.stream().flatMap(cell -> NAMED.matcher(cell).results()))
        .allSatisfy(
            name ->
                assertThat(
                        sources.entrySet().stream()
                            .anyMatch(file -> has(file.getKey(), file.getValue(), name)))
                    .as("%s exists", name.group())
                    .isTrue());
  }

  private static boolean has(Path file, String text, MatchResult name) {
    return name.group(3) != null
        ? file.toString().contains("/conformance/src/main/") && text.contains(name.group(3))
        : file.endsWith(name.group(1) + ".java")
            && (name.group(2) == null || text.contains("void " + name.group(2) + "("));
  }
}
