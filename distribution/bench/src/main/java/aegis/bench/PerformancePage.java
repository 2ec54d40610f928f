package aegis.bench;

import java.io.IOException;

/** The manual's page of figures, which has each group's table between two marks. */
final class PerformancePage {
  private static final String TO = "<!-- to here -->\n";

  private PerformancePage() {}

  /** Returns the page with this table, under a link to any chart, in place of the group's last. */
  static String with(String page, Group group, String table) throws IOException {
    String mark = "<!-- The benchmark writes the group " + group + " from here -->\n";
    int from = page.indexOf(mark);
    int to = page.indexOf(TO, Math.max(from, 0));
    if (from < 0 || to < 0) {
      throw new IOException("the page has lost its marks. Put them back:\n" + mark + TO);
    }
    String chart =
        group
            .chart()
            .map(file -> "![Aegis's median cost as a share of each peer's](" + file + ")\n\n")
            .orElse("");
    return page.substring(0, from) + mark + "\n" + chart + table + "\n" + page.substring(to);
  }
}
