package aegis.cli;

import aegis.cli.terminal.ControlCodes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Rows of text, printed with their columns aligned. */
final class Table {
  /** A longer cell does not widen its column, because that would pad every other row. */
  private static final int MAX_ALIGNED_WIDTH = 60;

  private final List<List<String>> rows = new ArrayList<>();

  Table add(String... cells) {
    rows.add(Arrays.stream(cells).map(ControlCodes::escape).toList());
    return this;
  }

  /** Adds a row for each value, with the name only in the first row. */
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
        int width = row.get(column).length();
        widths.merge(column, width > MAX_ALIGNED_WIDTH ? 0 : width, Math::max);
      }
    }
    for (List<String> row : rows) {
      StringBuilder line = new StringBuilder(indent);
      for (int column = 0; column < row.size(); column++) {
        String cell = row.get(column);
        int padding = Math.max(0, widths.getOrDefault(column, 0) - cell.length());
        line.append(cell).append(" ".repeat(padding + 2));
      }
      System.out.println(line.toString().stripTrailing());
    }
  }
}
