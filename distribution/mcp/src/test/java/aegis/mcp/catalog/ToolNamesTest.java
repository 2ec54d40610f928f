package aegis.mcp.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.host.config.Tool;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.Size;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;

class ToolNamesTest {
  private final CatalogEntry first = server("a");
  private final CatalogEntry second = server("a__b");
  private final ToolNames names = new ToolNames(List.of(first, second));

  private static CatalogEntry server(String name) {
    return new CatalogEntry(
        Tool.builder(name).mcp().command("true").build(),
        Path.of("/aegis.yaml"),
        Path.of("/state"),
        notice -> {});
  }

  @Property(seed = "4")
  void everyNameIsValidForAModelAndMapsBackToItsTool(
      @ForAll @Size(max = 20)
          Set<@Chars({'b', '_', '.', 'é', ' '}) @StringLength(min = 1, max = 90) String> items) {
    ToolNames table = new ToolNames(List.of(first, second));
    for (CatalogEntry server : List.of(first, second)) {
      for (String item : items) {
        String name = table.add(server, item);

        assertThat(name).matches("[A-Za-z0-9_-]{1,64}");
        assertThat(table.target(name)).isEqualTo(new ToolNames.Target(server, item));
        assertThat(ToolNames.couldBelongTo(name, server)).isTrue();
        assertThat(new ToolNames(List.of(first, second)).add(server, item))
            .as("alone")
            .isEqualTo(name);
      }
    }
  }

  @Test
  void aServerCannotTakeAnotherServersName() {
    assertThat(names.add(first, "b__read")).isNotEqualTo("a__b__read");
    assertThat(names.add(second, "read")).isEqualTo("a__b__read");
  }

  /** Clients store permissions by name, so these may never change. */
  @Test
  void theNamesAreTheSameInEveryRelease() {
    assertThat(names.add(first, "read")).isEqualTo("a__read");
    assertThat(names.add(first, "files.read")).isEqualTo("a__files_read_69ce5050");
  }
}
