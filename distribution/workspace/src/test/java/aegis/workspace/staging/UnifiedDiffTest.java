package aegis.workspace.staging;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class UnifiedDiffTest {
  private static String text(Random random) {
    String lines =
        IntStream.range(0, random.nextInt(30))
            .mapToObj(
                n -> List.of("a\n", "a\n", "a\n", "b\r\n", "\n", "\u00e9\r").get(random.nextInt(6)))
            .collect(Collectors.joining());
    return lines + (random.nextBoolean() ? "" : "end");
  }

  /** Applies hunks strictly by their line numbers and counts. */
  private static String patched(String before, String hunks) {
    List<String> old = before.isEmpty() ? List.of() : List.of(before.split("(?<=\n)"));
    StringBuilder result = new StringBuilder();
    int next = 0;
    for (String hunk :
        hunks.isEmpty() ? List.<String>of() : List.of(hunks.split("(?<=\n)(?=@@)"))) {
      Matcher head =
          Pattern.compile("@@ -(\\d+)(?:,(\\d+))? \\+\\d+(?:,(\\d+))? @@\n").matcher(hunk);
      assertThat(head.lookingAt()).isTrue();
      int removed = Integer.parseInt(Objects.requireNonNullElse(head.group(2), "1"));
      int added = Integer.parseInt(Objects.requireNonNullElse(head.group(3), "1"));
      while (next < Integer.parseInt(head.group(1)) - Math.min(removed, 1)) {
        result.append(old.get(next++));
      }
      Matcher line =
          Pattern.compile("([-+ ])([^\n]*)(?:\n\\\\ No newline at end of file\n|(\n))")
              .matcher(hunk.substring(head.end()));
      while (line.find()) {
        String content = line.group(2) + Objects.toString(line.group(3), "");
        if (!line.group(1).equals("+")) {
          assertThat(content).isEqualTo(old.get(next++));
          removed--;
        }
        if (!line.group(1).equals("-")) {
          result.append(content);
          added--;
        }
      }
      assertThat(List.of(removed, added)).containsOnly(0);
    }
    return result + String.join("", old.subList(next, old.size()));
  }

  @Property(seed = "16")
  void theHunksTurnTheOldTextIntoTheNew(@ForAll long seed) {
    Random random = new Random(seed);
    String before = text(random);
    String after = text(random);

    assertThat(patched(before, UnifiedDiff.hunks(before, after))).isEqualTo(after);
  }

  @Test
  void aLongFileWithEveryLineChangedIsOneHunk() {
    String before =
        IntStream.range(0, 100_000).mapToObj(n -> n + "\n").collect(Collectors.joining());
    String after = before.replace("\n", ".\n");

    assertThat(UnifiedDiff.hunks(before, after)).startsWith("@@ -1,100000 +1,100000 @@\n");
  }
}
