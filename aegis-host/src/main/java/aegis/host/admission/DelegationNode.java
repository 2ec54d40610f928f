package aegis.host.admission;

import aegis.api.Restriction;
import aegis.host.outcome.Verdict;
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
 * Something that can be revoked: the host, a rung, a conversation, a tool or a delegated
 * capability. A node holds a lease, a call budget and its calls in flight.
 *
 * <p>A call is registered with its own node and with every ancestor. So revoking a node reaches the
 * calls of all its descendants, although no node refers to its children, and a delegate that is no
 * longer used can be garbage collected.
 */
public final class DelegationNode {
  public static final Verdict LEASE_ENDED = Verdict.severed("the capability's lease has ended");

  private static final AtomicLong IDS = new AtomicLong();
  private static final Duration FOREVER = Duration.ofDays(36_500);

  /** One lock for all nodes of a host, so that admission and revocation cannot interleave. */
  private final Object lock;

  /** This node and all its ancestors. */
  private final List<DelegationNode> chain = new ArrayList<>();

  private final long id = IDS.incrementAndGet();
  private final long createdAt = System.nanoTime();
  private final Duration lease;
  private final Set<InFlightCall> inFlight = new HashSet<>();
  private long callsLeft;
  private boolean recentlyUsed;
  private @Nullable Verdict revocation;

  private DelegationNode(
      Object lock, Collection<DelegationNode> ancestors, Restriction restriction) {
    this.lock = lock;
    chain.add(this);
    chain.addAll(ancestors);
    lease = restriction.lease().filter(asked -> asked.compareTo(FOREVER) < 0).orElse(FOREVER);
    callsLeft = restriction.calls().orElse(Long.MAX_VALUE);
  }

  public static DelegationNode root() {
    return new DelegationNode(new Object(), List.of(), Restriction.none());
  }

  public DelegationNode child(Restriction restriction) {
    return new DelegationNode(lock, chain, restriction);
  }

  /** Returns a child of both this node and another. Revoking either parent revokes it. */
  public DelegationNode childWith(DelegationNode other) {
    Set<DelegationNode> ancestors = new LinkedHashSet<>(chain);
    ancestors.addAll(other.chain);
    return new DelegationNode(lock, ancestors, Restriction.none());
  }

  /** Returns the number under which the audit log knows this node. */
  public long id() {
    return id;
  }

  /** Returns the time until the first lease in the chain ends, if there is any lease. */
  public Optional<Duration> leaseLeft() {
    return chain.stream()
        .filter(node -> !node.lease.equals(FOREVER))
        .map(DelegationNode::ownLeaseLeft)
        .min(Comparator.naturalOrder());
  }

  private Duration ownLeaseLeft() {
    return lease.minusNanos(System.nanoTime() - createdAt);
  }

  /** Returns why no call can ever be made again, if the chain is revoked or a lease has ended. */
  public Optional<Verdict> severance() {
    synchronized (lock) {
      for (DelegationNode node : chain) {
        if (node.revocation != null) {
          return Optional.of(node.revocation);
        }
        if (node.ownLeaseLeft().compareTo(Duration.ZERO) <= 0) {
          return Optional.of(LEASE_ENDED);
        }
      }
      return Optional.empty();
    }
  }

  /** Charges one call to every budget in the chain, or returns why the call may not be made. */
  Optional<Verdict> charge() {
    synchronized (lock) {
      Optional<Verdict> severance = severance();
      if (severance.isPresent()) {
        return severance;
      }
      if (chain.stream().anyMatch(node -> node.callsLeft == 0)) {
        return Optional.of(Verdict.refused("the capability's call budget is spent"));
      }
      chain.forEach(node -> node.callsLeft--);
      return Optional.empty();
    }
  }

  /** Gives back the charge for a call that was refused at a later step. */
  public void refund() {
    synchronized (lock) {
      chain.forEach(node -> node.callsLeft++);
    }
  }

  /** Charges a call and registers it, or returns why it may not run. */
  Optional<Verdict> enter(InFlightCall call) {
    synchronized (lock) {
      Optional<Verdict> denial = charge();
      if (denial.isEmpty()) {
        for (DelegationNode node : chain) {
          node.inFlight.add(call);
          node.recentlyUsed = true;
        }
      }
      return denial;
    }
  }

  void leave(InFlightCall call) {
    synchronized (lock) {
      chain.forEach(node -> node.inFlight.remove(call));
    }
  }

  /** Tells whether a call has been in flight at any time since this method last returned. */
  public boolean pollRecentUse() {
    synchronized (lock) {
      boolean used = recentlyUsed;
      recentlyUsed = !inFlight.isEmpty();
      return used;
    }
  }

  /** Revokes this node and all its descendants, and returns the calls that are being killed. */
  public List<InFlightCall> revoke(Verdict reason) {
    List<InFlightCall> calls;
    synchronized (lock) {
      revocation = revocation == null ? reason : revocation;
      calls = List.copyOf(inFlight);
    }
    calls.forEach(call -> call.kill(reason));
    return calls;
  }
}
