package aegis.bench;

import java.io.IOException;

/** The manual's page of figures, which has its table between two marks. */
final class PerformancePage {
  private static final String FROM = "<!-- The benchmark writes from here -->\n";
  private static final String TO = "<!-- to here -->\n";

  private PerformancePage() {}

  /** Returns the page with this table in place of its own. */
  static String with(String page, String table) throws IOException {
    int from = page.indexOf(FROM);
    int to = page.indexOf(TO, Math.max(from, 0));
    if (from < 0 || to < 0) {
      throw new IOException("the page has lost its marks. Put them back:\n" + FROM + TO);
    }
    return page.substring(0, from) + FROM + "\n" + table + "\n" + page.substring(to);
  }
}
