package aegis.host.membrane;

import aegis.api.Restriction;
import aegis.host.audit.AuditEntry;
import aegis.host.audit.AuditWriter;
import aegis.host.call.Call;
import aegis.host.call.Verdict;
import aegis.host.environment.SystemAccess;
import aegis.host.notice.Notices;
import aegis.host.pool.PoolBudget;
import aegis.host.pool.SandboxPool;
import aegis.host.pool.Turnstile;
import aegis.host.resolve.ResolvedTool;
import aegis.host.thread.Workers;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;

/** The source of one host's capabilities, what they all share, and the means to end them all. */
public final class Membrane {
  /**
   * For each call that may run: how many of one conversation may wait, and how many sessions live.
   */
  private static final int MULTIPLE = 16;

  private final Lineage root = Lineage.root();
  private final Workers workers;
  private final AuditWriter journal;
  private final Notices notices;
  private final SystemAccess outside;
  private final PoolBudget reserve;
  private final Turnstile calls;
  private final Turnstile sessions;

  public Membrane(
      Workers workers,
      AuditWriter journal,
      Notices notices,
      SystemAccess outside,
      PoolBudget reserve,
      int concurrency) {
    this.workers = workers;
    this.journal = journal;
    this.notices = notices;
    this.outside = outside;
    this.reserve = reserve;
    calls = new Turnstile(concurrency, MULTIPLE * concurrency);
    // A session may hold its place for days, so none waits for another.
    sessions = new Turnstile(MULTIPLE * concurrency, 0);
  }

  public Scope conversation(String name) {
    return new Scope(name, root.child(Restriction.none()), this);
  }

  public Binding bind(ResolvedTool plan) {
    return new Binding(plan, root.child(Restriction.none()), this);
  }

  public Workers workers() {
    return workers;
  }

  public AuditWriter journal() {
    return journal;
  }

  public Notices notices() {
    return notices;
  }

  SystemAccess outside() {
    return outside;
  }

  Turnstile turnstile(boolean session) {
    return session ? sessions : calls;
  }

  SandboxPool pool(ResolvedTool plan, Lineage lineage) {
    SandboxPool pool = new SandboxPool(plan, reserve, () -> lineage.severance().isEmpty());
    pool.fill();
    return pool;
  }

  /** Severs a link and starts to kill its calls. It is recorded unless it was severed before. */
  Revocation revoke(Lineage lineage, String reason, AuditEntry entry) {
    boolean live = lineage.severance().isEmpty();
    List<Call> severed = lineage.revoke(Verdict.severed(reason));
    return () -> {
      severed.forEach(call -> call.outcome().join());
      if (live) {
        journal.note(entry.put("reason", reason).put("severed", severed.size()));
      }
    };
  }

  /** Severs every capability, and waits until the rungs have freed their sandboxes. */
  public void close() {
    List<CompletableFuture<Void>> freed = new ArrayList<>();
    List<Call> severed = root.revoke(Verdict.severed("the host was closed"));
    freed.addAll(reserve.close());
    for (Call call : severed) {
      call.outcome().join();
      freed.add(call.released());
    }
    journal.close();
    try {
      CompletableFuture.allOf(freed.toArray(new CompletableFuture<?>[0]))
          .orTimeout(workers.patience().toDie().toNanos(), TimeUnit.NANOSECONDS)
          .join();
    } catch (CompletionException e) {
      notices.announce("a rung did not free its sandbox in time. The next start clears it up");
    }
  }
}
