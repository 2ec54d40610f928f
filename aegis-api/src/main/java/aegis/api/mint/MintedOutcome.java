package aegis.api.mint;

import aegis.api.Label;
import aegis.api.Limit;
import aegis.api.Outcome;
import java.util.List;
import java.util.OptionalInt;

/** The state that the five outcomes share. */
public abstract sealed class MintedOutcome {
  /** What every outcome holds. The arrays are handed over, not copied. */
  public static final class Body {
    private final Label label;
    private final String message;
    private final byte[] stdout;
    private final byte[] stderr;
    private final List<String> notes;
    private final Object receipt;

    /** {@code receipt} holds the facts that only the operator may see. */
    public Body(
        Label label,
        String message,
        byte[] stdout,
        byte[] stderr,
        List<String> notes,
        Object receipt) {
      this.label = label;
      this.message = message;
      this.stdout = stdout;
      this.stderr = stderr;
      this.notes = List.copyOf(notes);
      this.receipt = receipt;
    }
  }

  private final Body body;

  private MintedOutcome(Body body) {
    this.body = body;
  }

  /** Returns the receipt. It is static so that no serializer finds it as a property. */
  public static Object receiptOf(Outcome outcome) {
    return ((MintedOutcome) outcome).body.receipt;
  }

  public Label label() {
    return body.label;
  }

  public String message() {
    return body.message;
  }

  public byte[] stdout() {
    return body.stdout.clone();
  }

  public byte[] stderr() {
    return body.stderr.clone();
  }

  public List<String> notes() {
    return body.notes;
  }

  @Override
  public String toString() {
    return getClass().getSimpleName() + ": " + body.message;
  }

  /** See {@link Outcome.Completed}. */
  public static final class Completed extends MintedOutcome implements Outcome.Completed {
    private final OptionalInt exitCode;
    private final OptionalInt signal;

    public Completed(Body body, OptionalInt exitCode, OptionalInt signal) {
      super(body);
      this.exitCode = exitCode;
      this.signal = signal;
    }

    @Override
    public OptionalInt exitCode() {
      return exitCode;
    }

    @Override
    public OptionalInt signal() {
      return signal;
    }
  }

  /** See {@link Outcome.LimitExceeded}. */
  public static final class LimitExceeded extends MintedOutcome implements Outcome.LimitExceeded {
    private final Limit limit;

    public LimitExceeded(Body body, Limit limit) {
      super(body);
      this.limit = limit;
    }

    @Override
    public Limit limit() {
      return limit;
    }
  }

  /** See {@link Outcome.Refused}. */
  public static final class Refused extends MintedOutcome implements Outcome.Refused {
    public Refused(Body body) {
      super(body);
    }
  }

  /** See {@link Outcome.Severed}. */
  public static final class Severed extends MintedOutcome implements Outcome.Severed {
    public Severed(Body body) {
      super(body);
    }
  }

  /** See {@link Outcome.Failed}. */
  public static final class Failed extends MintedOutcome implements Outcome.Failed {
    public Failed(Body body) {
      super(body);
    }
  }
}
