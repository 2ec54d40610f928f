package aegis.bench;

import java.util.List;
import java.util.Locale;

/** Draws each figure's median as a share of its peer's, so that a shorter bar is always better. */
final class Chart {
  private static final int LEFT = 400;
  private static final int TOP = 56;
  private static final int LINE = 22;
  private static final int PIXELS_PER_PEER = 160;
  private static final double MAX_SHARE = 2.5;

  private Chart() {}

  static String of(List<BenchmarkResult> results) {
    int bottom = TOP + LINE * results.size();
    StringBuilder svg = new StringBuilder();
    svg.append(
        element(
            "<svg xmlns='http://www.w3.org/2000/svg' width='900' height='%d'"
                + " font-family='sans-serif' font-size='12'>",
            bottom + 12));
    svg.append(element("<rect width='900' height='%d' fill='white'/>", bottom + 12));
    svg.append(
        text(
            12,
            22,
            "start",
            "Median cost of Aegis as a share of its peer's, with its 95% interval. Shorter is"
                + " better. A thick mark is the target; an orange bar misses it."));
    svg.append(
        element("<path d='M%d %dV%d' stroke='#999' stroke-dasharray='3'/>", x(1), TOP - 6, bottom));
    svg.append(text(x(1), TOP - 10, "middle", "the peer"));
    for (int i = 0; i < results.size(); i++) {
      svg.append(bar(results.get(i), TOP + LINE * i));
    }
    return svg + "</svg>\n";
  }

  private static String bar(BenchmarkResult result, int y) {
    double share = result.ours().median() / result.peer().median();
    StringBuilder svg = new StringBuilder();
    svg.append(text(LEFT - 8, y + 13, "end", result.name() + ", beside " + result.peer().name()));
    svg.append(
        element(
            "<rect x='%d' y='%d' width='%d' height='14' fill='%s'/>",
            LEFT, y + 2, Math.max(1, x(share) - LEFT), result.isMissed() ? "#e08a2e" : "#3b7bbf"));
    Interval.ofRatio(result.ours(), result.peer())
        .ifPresent(
            range ->
                svg.append(
                    element(
                        "<path class='interval' d='M%d %dv6m0 -3H%dm0 -3v6' stroke='black'"
                            + " fill='none'/>",
                        x(range.low()), y + 6, x(range.high()))));
    for (double bound : result.target().bound().stream().toArray()) {
      svg.append(
          element(
              "<path d='M%d %dv18' stroke='black' stroke-width='2'/>",
              x(result.target().isSpeed() ? 1 / bound : bound), y));
    }
    return svg + text(x(MAX_SHARE) + 60, y + 13, "end", BenchmarkReport.number(share) + "×");
  }

  private static int x(double share) {
    return LEFT + (int) Math.round(Math.max(0, Math.min(share, MAX_SHARE)) * PIXELS_PER_PEER);
  }

  private static String text(int x, int y, String anchor, String content) {
    return element(
        "<text x='%d' y='%d' text-anchor='%s'>%s</text>",
        x, y, anchor, content.replace("&", "&amp;").replace("<", "&lt;"));
  }

  @SuppressWarnings("AnnotateFormatMethod")
  private static String element(String format, Object... values) {
    return String.format(Locale.ROOT, format, values) + "\n";
  }
}
