package aegis.spi;

import static java.util.Objects.requireNonNull;

import aegis.api.Limit;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** How a tool ended, as its rung saw it. If the host ended the call, the host's reason wins. */
public final class Exit {
  private enum Kind {
    CODE,
    SIGNAL,
    LIMIT,
    KILLED
  }

  private final Kind kind;
  private final int number;
  private final @Nullable Limit limit;

  private Exit(Kind kind, int number, @Nullable Limit limit) {
    this.kind = kind;
    this.number = number;
    this.limit = limit;
  }

  /** The tool exited by itself, with this code. */
  public static Exit withCode(int code) {
    return new Exit(Kind.CODE, code, null);
  }

  /**
   * The tool died of this signal. Needs {@link Feature#SIGNALS} to be distinguished from an exit
   * code.
   */
  public static Exit bySignal(int number) {
    return new Exit(Kind.SIGNAL, number, null);
  }

  /** The rung ended the tool at this limit. */
  public static Exit atLimit(Limit limit) {
    return new Exit(Kind.LIMIT, 0, requireNonNull(limit));
  }

  /** The sandbox was killed, by the host or from outside, before the tool ended. */
  public static Exit killed() {
    return new Exit(Kind.KILLED, 0, null);
  }

  /** Returns the exit code, if the tool exited. */
  public OptionalInt code() {
    return kind == Kind.CODE ? OptionalInt.of(number) : OptionalInt.empty();
  }

  /** Returns the signal, if the tool died of one. */
  public OptionalInt signal() {
    return kind == Kind.SIGNAL ? OptionalInt.of(number) : OptionalInt.empty();
  }

  /** Returns the limit, if the rung ended the tool at one. */
  public Optional<Limit> limit() {
    return Optional.ofNullable(limit);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Exit that
        && kind == that.kind
        && number == that.number
        && limit == that.limit;
  }

  @Override
  public int hashCode() {
    return Objects.hash(kind, number, limit);
  }

  @Override
  public String toString() {
    return switch (kind) {
      case CODE -> "exit code " + number;
      case SIGNAL -> "signal " + number;
      case LIMIT -> limit + " limit";
      case KILLED -> "killed";
    };
  }
}
