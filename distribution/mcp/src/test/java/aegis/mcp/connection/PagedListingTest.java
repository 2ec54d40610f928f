package aegis.mcp.connection;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.mcp.JsonSamples;
import aegis.mcp.files.ServerLog;
import aegis.mcp.wire.ListKind;
import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.RpcMessage;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class PagedListingTest {
  private static final Duration ALLOWED = Duration.ofMinutes(5);

  private static PagedListing pages(ListKind kind, Path folder) {
    return new PagedListing(kind, true, new ServerLog(folder.resolve("log")), bytes -> {});
  }

  /** Returns a page with an item for each letter. The cursor is JSON, or empty for none. */
  private static RpcMessage page(ListKind kind, String letters, String cursor) {
    ObjectNode result =
        JsonSamples.object(cursor.isEmpty() ? "{}" : "{'nextCursor':" + cursor + "}");
    ArrayNode items = result.putArray(kind.field);
    for (String name : letters.chars().mapToObj(Character::toString).toList()) {
      items.addObject().put("name", name).put(kind.key, name).putObject("inputSchema");
    }
    return RpcMessage.result(NullNode.getInstance(), result);
  }

  /** A script gives each page as its letters, a colon and its cursor; the last page repeats. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          ab:'' cd:              | abcd | [-, ]
          ab:''                  | ab   | [-, ]
          ab:'' error            | ab   | [-, ]
          ab:null                | ab   | [-]
          ab:'x' bc:'y' ca:'x'   | abc  | [-, x, y]
          a:'x' b:'x' c:'x'      | abc  | [-, x, x, x]
          a:'x' a:'y' b:         | ab   | [-, x, y]
          """)
  void eachItemIsListedOnceAndTheListEnds(
      String script, String names, String cursors, @TempDir Path folder) {
    String[] steps = script.split(" ", -1);
    for (ListKind kind : ListKind.values()) {
      PagedListing pages = pages(kind, folder);
      List<String> asked = new ArrayList<>();

      Optional<String> limit =
          pages.fetch(
              params -> {
                String[] step = steps[Math.min(asked.size(), steps.length - 1)].split(":", -1);
                asked.add(params.path("cursor").asText("-"));
                return step.length == 1
                    ? RpcException.invalidParams("Bad cursor").toResponse(NullNode.getInstance())
                    : page(kind, step[0], step[1]);
              },
              ALLOWED);

      assertThat(limit).isEmpty();
      assertThat(pages.items())
          .map(item -> item.path("name").asText())
          .containsExactlyElementsOf(names.chars().mapToObj(Character::toString).toList());
      assertThat(asked).hasToString(cursors);
    }
  }

  @ParameterizedTest
  @EnumSource(ListKind.class)
  void anEndlessListIsCutShortAtALimitThatIsNamed(ListKind kind, @TempDir Path folder) {
    AtomicInteger count = new AtomicInteger();
    Function<ObjectNode, RpcMessage> endless =
        params -> page(kind, "ab", "'" + count.incrementAndGet() + "'");
    PagedListing pages = pages(kind, folder);

    assertThat(pages.fetch(endless, ALLOWED)).contains("1000 pages");
    assertThat(pages.items()).hasSize(2);
    assertThat(count).hasValue(PagedListing.MAX_PAGES);
  }
}
