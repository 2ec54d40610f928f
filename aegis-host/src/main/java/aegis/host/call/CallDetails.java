package aegis.host.call;

import aegis.host.rung.ProbedRung;
import java.time.Duration;
import java.util.List;

/**
 * What only the operator may know of a call. It travels inside the outcome.
 *
 * @param notes what the host refused the tool while it ran, each with its fix
 */
public record CallDetails(
    ProbedRung rung, Duration elapsed, Verdict verdict, boolean warm, List<String> notes) {}
