package aegis.host.membrane;

import aegis.api.Restriction;
import aegis.host.call.Call;
import aegis.host.call.Verdict;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * One link in a chain of delegation: whether it is revoked, its lease, its budget, and its calls in
 * flight. A call is entered in every link up to the host's, so revocation cascades although no link
 * knows its children, and a dropped delegate is garbage.
 */
final class Lineage {
  private static final Verdict EXPIRED = Verdict.severed("the capability's lease has ended");
  private static final AtomicLong IDS = new AtomicLong();
  private static final Duration FOREVER = Duration.ofDays(36_500);

  /** One lock for a host's whole tree, so that admission and revocation cannot interleave. */
  private final Object lock;

  /** This link, and all that it hangs from. */
  private final List<Lineage> chain = new ArrayList<>();

  private final long id = IDS.incrementAndGet();
  private final long born = System.nanoTime();
  private final Duration lease;
  private final Set<Call> inFlight = new HashSet<>();
  private long callsLeft;
  private boolean busy;
  private @Nullable Verdict revoked;

  private Lineage(Object lock, Collection<Lineage> above, Restriction restriction) {
    this.lock = lock;
    chain.add(this);
    chain.addAll(above);
    lease = restriction.lease().filter(asked -> asked.compareTo(FOREVER) < 0).orElse(FOREVER);
    callsLeft = restriction.calls().orElse(Long.MAX_VALUE);
  }

  static Lineage root() {
    return new Lineage(new Object(), List.of(), Restriction.none());
  }

  Lineage child(Restriction restriction) {
    return new Lineage(lock, chain, restriction);
  }

  /** Returns a link that hangs from both this and another. */
  Lineage within(Lineage other) {
    Set<Lineage> both = new LinkedHashSet<>(chain);
    both.addAll(other.chain);
    return new Lineage(lock, both, Restriction.none());
  }

  private Duration leaseLeft() {
    return lease.minusNanos(System.nanoTime() - born);
  }

  /** Returns why no call can ever be made again, if that is so. */
  Optional<Verdict> severance() {
    synchronized (lock) {
      for (Lineage link : chain) {
        if (link.revoked != null) {
          return Optional.of(link.revoked);
        }
        if (link.leaseLeft().compareTo(Duration.ZERO) <= 0) {
          return Optional.of(EXPIRED);
        }
      }
      return Optional.empty();
    }
  }

  /** Charges one call to every budget, or returns why it may not be made. */
  Optional<Verdict> charge() {
    synchronized (lock) {
      Optional<Verdict> severance = severance();
      if (severance.isPresent()) {
        return severance;
      }
      if (chain.stream().anyMatch(link -> link.callsLeft == 0)) {
        return Optional.of(Verdict.refused("the capability's call budget is spent"));
      }
      chain.forEach(link -> link.callsLeft--);
      return Optional.empty();
    }
  }

  /** Gives back the charge for a call that was refused after all. */
  void refund() {
    synchronized (lock) {
      chain.forEach(link -> link.callsLeft++);
    }
  }

  /** Tells whether a call has been in flight at any time since this was last asked. */
  boolean wasBusy() {
    synchronized (lock) {
      boolean was = busy;
      busy = !inFlight.isEmpty();
      return was;
    }
  }

  /** Returns the number under which the audit log knows this link. */
  long id() {
    return id;
  }

  /** Charges a call and enters it, or returns why it may not run. */
  @SuppressWarnings("FutureReturnValueIgnored") // Leaving cannot fail.
  Optional<Verdict> admit(Call call) {
    synchronized (lock) {
      Optional<Verdict> denial = charge();
      if (denial.isPresent()) {
        return denial;
      }
      for (Lineage link : chain) {
        link.inFlight.add(call);
        link.busy = true;
      }
    }
    call.released().thenRun(() -> leave(call));
    chain.stream()
        .filter(link -> !link.lease.equals(FOREVER))
        .map(Lineage::leaseLeft)
        .min(Comparator.naturalOrder())
        .ifPresent(left -> call.endAfter(left, EXPIRED));
    return Optional.empty();
  }

  private void leave(Call call) {
    synchronized (lock) {
      chain.forEach(link -> link.inFlight.remove(call));
    }
  }

  /** Severs this link and all below it, and returns the calls that are now being killed. */
  List<Call> revoke(Verdict reason) {
    List<Call> calls;
    synchronized (lock) {
      revoked = revoked == null ? reason : revoked;
      calls = List.copyOf(inFlight);
    }
    calls.forEach(call -> call.end(reason));
    return calls;
  }
}
