package aegis.host.outcome;

import aegis.api.Label;
import aegis.api.Outcome;
import aegis.api.mint.MintedOutcome;
import aegis.host.outcome.Verdict.Kind;
import aegis.host.rung.ProbedRung;
import aegis.spi.AccessAttempt;
import aegis.spi.Exit;
import java.time.Duration;
import java.util.List;

/**
 * What only the operator may know of a call. It is stored in the outcome, out of the agent's reach.
 *
 * @param notes what the tool was refused or ran out of, each with its fix
 */
public record CallDetails(
    ProbedRung rung,
    Duration elapsed,
    Verdict verdict,
    boolean warm,
    List<String> notes,
    List<AccessAttempt> attempts) {
  /** Returns the outcome for the agent. A refused or severed call gives no output. */
  public Outcome toOutcome(Label label, byte[] stdout, byte[] stderr, List<String> agentNotes) {
    Kind kind = verdict.kind();
    Exit exit = verdict.exit();
    boolean silent = kind == Kind.REFUSED || kind == Kind.SEVERED;
    MintedOutcome.Body body =
        new MintedOutcome.Body(
            kind == Kind.REFUSED ? Label.empty() : label,
            verdict.message(),
            silent ? new byte[0] : stdout,
            silent ? new byte[0] : stderr,
            silent ? List.of() : agentNotes,
            this);
    return switch (kind) {
      case COMPLETED -> new MintedOutcome.Completed(body, exit.code(), exit.signal());
      case REFUSED -> new MintedOutcome.Refused(body);
      case LIMIT_EXCEEDED -> new MintedOutcome.LimitExceeded(body, exit.limit().orElseThrow());
      case SEVERED -> new MintedOutcome.Severed(body);
      case FAILED -> new MintedOutcome.Failed(body);
    };
  }
}
