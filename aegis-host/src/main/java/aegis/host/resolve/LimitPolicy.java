package aegis.host.resolve;

import aegis.api.Limit;
import aegis.api.Limits;
import aegis.host.rung.ProbedRung;
import aegis.spi.Feature;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;

/**
 * A capability's limits. Those of the tool replace the defaults; those of delegations only tighten
 * the result, so that a delegate cannot exceed a default by naming a larger value.
 */
record LimitPolicy(Limits own, Limits delegated) {
  static final Map<Limit, Feature> RUNG_ENFORCED =
      Map.of(
          Limit.MEMORY, Feature.MEMORY_LIMIT,
          Limit.PROCESSES, Feature.PROCESS_LIMIT,
          Limit.CPUS, Feature.CPU_LIMIT);

  /** A session streams and may live long, so only a collected call has default time and output. */
  private static final Limits SESSION = Limits.unset().withMemory(1L << 30).withProcesses(256);

  private static final Limits CALL = SESSION.withTime(Duration.ofSeconds(60)).withOutput(16L << 20);

  LimitPolicy tightened(Limits more) {
    return new LimitPolicy(own, delegated.tightest(more));
  }

  /** A server's own time and output limits are for each request, not for its whole life. */
  LimitPolicy forServer() {
    return new LimitPolicy(own.without(Limit.TIME).without(Limit.OUTPUT), delegated);
  }

  Limits asked() {
    return own.tightest(delegated);
  }

  /** Returns a limit that was asked for and that the rung cannot enforce, if any. */
  Optional<Limit> beyond(ProbedRung rung) {
    return Limit.all().stream().filter(l -> asked().bounds(l) && !enforces(rung, l)).findFirst();
  }

  /** Returns the limits that hold, which leaves out each default that the rung cannot enforce. */
  Limits inForce(ProbedRung rung, boolean session) {
    Limits limits = own.or(session ? SESSION : CALL).tightest(delegated);
    for (Limit limit : Limit.all()) {
      limits = enforces(rung, limit) ? limits : limits.without(limit);
    }
    return limits;
  }

  private static boolean enforces(ProbedRung rung, Limit limit) {
    Feature feature = RUNG_ENFORCED.get(limit);
    return feature == null || rung.offers(feature);
  }
}
