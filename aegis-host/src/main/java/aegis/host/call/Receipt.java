package aegis.host.call;

import aegis.host.rung.ProbedRung;
import java.time.Duration;

/** What only the operator may know of a call. It travels inside the outcome. */
public record Receipt(ProbedRung rung, Duration elapsed, Verdict verdict) {}
