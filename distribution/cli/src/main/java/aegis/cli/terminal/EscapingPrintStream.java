package aegis.cli.terminal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.PrintStream;
import java.util.Arrays;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Prints every value with its control codes and line breaks escaped. A line ends only at the end of
 * a {@code println}, at a line break in the format string of a {@code printf}, or at a line break
 * in raw bytes.
 */
public final class EscapingPrintStream extends PrintStream {
  private final PrintStream target;

  /** Wraps a stream, such as {@link System#out}. */
  public EscapingPrintStream(PrintStream target) {
    super(new EscapingOutputStream(target), true, UTF_8);
    this.target = target;
  }

  /** Returns the stream behind an escaping one, for trusted text that uses colour codes. */
  public static PrintStream unwrap(PrintStream stream) {
    return stream instanceof EscapingPrintStream escaping ? escaping.target : stream;
  }

  private static String escaped(@Nullable Object value) {
    return ControlCodes.escape(String.valueOf(value));
  }

  @Override
  public void print(@Nullable String text) {
    super.print(escaped(text));
  }

  @Override
  public void print(@Nullable Object value) {
    super.print(escaped(value));
  }

  @Override
  public void print(char c) {
    super.print(escaped(c));
  }

  @Override
  public void print(char[] text) {
    super.print(escaped(new String(text)));
  }

  @Override
  public void println(@Nullable String text) {
    super.print(escaped(text) + "\n");
  }

  /** Keeps the leading tabs, since a stack trace prints its lines through this method. */
  @Override
  public void println(@Nullable Object value) {
    String text = String.valueOf(value);
    int tabs = 0;
    while (text.startsWith("\t", tabs)) {
      tabs++;
    }
    super.print(text.substring(0, tabs) + escaped(text.substring(tabs)) + "\n");
  }

  @Override
  public PrintStream format(String format, @Nullable Object... values) {
    return format(Locale.ROOT, format, values);
  }

  @Override
  public PrintStream format(@Nullable Locale locale, String format, @Nullable Object... values) {
    Object[] safeValues =
        Arrays.stream(values)
            .map(value -> value instanceof Number ? value : escaped(value))
            .toArray();
    super.print(String.format(locale, format, safeValues));
    return this;
  }

  @Override
  public boolean checkError() {
    return super.checkError() || target.checkError();
  }
}
