package aegis.cli.relay;

import aegis.api.Outcome;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * How a relayed call ended.
 *
 * @param signal the first termination signal that this process received, if any
 * @param streamError why some input or output was lost, if any was
 */
public record RelayResult(Outcome outcome, OptionalInt signal, Optional<String> streamError) {}
