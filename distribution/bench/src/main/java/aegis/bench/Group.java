package aegis.bench;

import java.util.Locale;

/** Rows that are measured in one run, and have a table and a chart of their own in the manual. */
enum Group {
  MAIN("performance.svg"),
  /** The rows of the emulated VM, which take too long to be measured each time. */
  VM("performance-vm.svg");

  private final String chart;

  Group(String chart) {
    this.chart = chart;
  }

  static Group of(String row) {
    return row.contains(Benchmarks.MICROVM) ? VM : MAIN;
  }

  /** Returns the name of its chart's file in the manual. */
  String chart() {
    return chart;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
