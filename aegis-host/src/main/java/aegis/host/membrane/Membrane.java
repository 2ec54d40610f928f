package aegis.host.membrane;

import aegis.api.Restriction;
import aegis.host.binding.Plan;
import aegis.host.call.Call;
import aegis.host.call.Verdict;
import aegis.host.thread.Workers;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The source of one host's capabilities, and the means to end them all. */
public final class Membrane {
  private static final Logger LOG = LoggerFactory.getLogger(Membrane.class);

  private final Lineage root = Lineage.root();
  private final Workers workers;

  public Membrane(Workers workers) {
    this.workers = workers;
  }

  public Scope conversation(String name) {
    return new Scope(name, root.child(Restriction.none()), workers);
  }

  public Binding bind(Plan plan) {
    return new Binding(plan, root.child(Restriction.none()));
  }

  /** Severs every capability, and waits until the rungs have freed their sandboxes. */
  public void close() {
    List<Call> calls = root.revoke(Verdict.severed("the host was closed"));
    try {
      CompletableFuture.allOf(
              calls.stream().map(Call::released).toArray(CompletableFuture<?>[]::new))
          .orTimeout(workers.patience().toDie().toNanos(), TimeUnit.NANOSECONDS)
          .join();
    } catch (CompletionException e) {
      LOG.warn("A rung did not free its sandbox in time");
    }
  }
}
