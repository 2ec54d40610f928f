package aegis.bench;

import java.util.Locale;
import java.util.Optional;

/** Rows that are measured in one run, and have a table of their own in the manual. */
enum Group {
  MAIN,
  /** The rows of the emulated VM, which take too long to be measured each time. */
  VM,
  FLOORS;

  static Group of(String row) {
    return row.startsWith(FloorRows.PREFIX) ? FLOORS : row.contains(Benchmarks.MICROVM) ? VM : MAIN;
  }

  /** Returns the name of its chart's file in the manual, if it has one. */
  Optional<String> chart() {
    return switch (this) {
      case MAIN -> Optional.of("performance.svg");
      case VM -> Optional.of("performance-vm.svg");
      case FLOORS -> Optional.empty();
    };
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
