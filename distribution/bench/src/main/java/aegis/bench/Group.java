package aegis.bench;

import java.util.Locale;
import java.util.Optional;

/** Rows that are measured in one run, and have a table of their own in the manual. */
enum Group {
  MAIN,
  /** The rows of the emulated VM, which take too long to be measured each time. */
  VM,
  /** The peak memory of an import, whose samples take long and are not times. */
  MEMORY,
  FLOORS;

  static Group of(String row) {
    if (row.startsWith(FloorRows.PREFIX)) {
      return FLOORS;
    }
    if (row.equals(Benchmarks.IMAGE_MEMORY)) {
      return MEMORY;
    }
    return row.contains(Benchmarks.MICROVM) ? VM : MAIN;
  }

  /** Returns the name of its chart's file in the manual, if it has one. */
  Optional<String> chart() {
    return switch (this) {
      case MAIN -> Optional.of("performance.svg");
      case VM -> Optional.of("performance-vm.svg");
      case MEMORY, FLOORS -> Optional.empty();
    };
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
