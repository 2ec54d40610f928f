package aegis.e2e.faults;

import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Counts by row and column, for the report. */
final class CountTable {
  private final Map<String, Map<String, Long>> rows = new TreeMap<>();

  synchronized void add(String row, String column) {
    rows.computeIfAbsent(row, unused -> new TreeMap<>()).merge(column, 1L, Long::sum);
  }

  @Override
  public synchronized String toString() {
    return rows.entrySet().stream()
        .map(row -> "  %-28s %s".formatted(row.getKey(), row.getValue()))
        .collect(Collectors.joining("\n"));
  }
}
