package aegis.host.pool;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Bounds the calls that run at once. Those that wait are let in by turns: one from each party, and
 * within a party in the order that they came. So a flood from one conversation delays no other's
 * call by more than one of its own.
 */
public final class Turnstile {
  private final int mostWaiting;
  private final Map<Object, Deque<CompletableFuture<Boolean>>> waiting = new LinkedHashMap<>();
  private int free;

  /** Takes how many may run, and how many of each party may wait. */
  public Turnstile(int places, int mostWaiting) {
    free = places;
    this.mostWaiting = mostWaiting;
  }

  /** Returns a ticket that completes with whether it got a place. If it did, {@link #leave}. */
  public synchronized CompletableFuture<Boolean> enter(Object party) {
    if (free > 0) {
      free--;
      return CompletableFuture.completedFuture(true);
    }
    Deque<CompletableFuture<Boolean>> line = waiting.getOrDefault(party, new ArrayDeque<>());
    if (line.size() >= mostWaiting) {
      return CompletableFuture.completedFuture(false);
    }
    CompletableFuture<Boolean> ticket = new CompletableFuture<>();
    line.add(ticket);
    waiting.put(party, line);
    return ticket;
  }

  /** Takes a ticket out of line, unless it has its place already. */
  @SuppressWarnings("ReferenceEquality")
  public synchronized void withdraw(Object party, CompletableFuture<Boolean> ticket) {
    Deque<CompletableFuture<Boolean>> line = waiting.get(party);
    if (line != null && line.removeIf(queued -> queued == ticket)) {
      ticket.complete(false);
      if (line.isEmpty()) {
        waiting.remove(party);
      }
    }
  }

  public synchronized void leave() {
    if (waiting.isEmpty()) {
      free++;
      return;
    }
    Object party = waiting.keySet().iterator().next();
    Deque<CompletableFuture<Boolean>> line = requireNonNull(waiting.remove(party));
    line.remove().complete(true);
    if (!line.isEmpty()) {
      waiting.put(party, line);
    }
  }
}
