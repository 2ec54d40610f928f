package aegis.cli;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Rows of text, printed with their columns aligned. */
final class Table {
  private final List<List<String>> rows = new ArrayList<>();

  Table add(String... cells) {
    rows.add(List.of(cells));
    return this;
  }

  /** Adds a row for each value, with the name in the first of them alone. */
  Table addEach(String name, Collection<?> values) {
    String first = name;
    for (Object value : values) {
      add(first, value.toString());
      first = "";
    }
    return this;
  }

  /** Adds one row that lists the values, if there are any. */
  Table addList(String name, Collection<?> values) {
    return values.isEmpty()
        ? this
        : add(name, values.stream().map(Object::toString).collect(Collectors.joining(", ")));
  }

  void print(String indent) {
    Map<Integer, Integer> widths = new HashMap<>();
    for (List<String> row : rows) {
      for (int column = 0; column < row.size(); column++) {
        widths.merge(column, row.get(column).length(), Math::max);
      }
    }
    for (List<String> row : rows) {
      StringBuilder line = new StringBuilder(indent);
      for (int column = 0; column < row.size(); column++) {
        String cell = row.get(column);
        line.append(cell).append(" ".repeat(widths.getOrDefault(column, 0) - cell.length() + 2));
      }
      System.out.println(line.toString().stripTrailing());
    }
  }
}
