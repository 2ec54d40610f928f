package aegis.host.admission;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Limits how many calls run at once. Each conversation has a queue, and the queues are served round
 * robin. So a flood from one conversation delays another's call by at most one of its own.
 */
public final class ConcurrencyLimiter {
  private final int maxQueued;
  private final Map<ConversationState, Deque<Ticket>> queues = new LinkedHashMap<>();
  private int freePlaces;

  /** Takes how many calls may run, and how many of each conversation may wait. */
  public ConcurrencyLimiter(int places, int maxQueued) {
    freePlaces = places;
    this.maxQueued = maxQueued;
  }

  synchronized Ticket enter(ConversationState conversation) {
    Ticket ticket = new Ticket(conversation);
    Deque<Ticket> queue = queues.getOrDefault(conversation, new ArrayDeque<>());
    if (freePlaces > 0) {
      freePlaces--;
      ticket.hasPlace.complete(true);
    } else if (queue.size() >= maxQueued) {
      ticket.hasPlace.complete(false);
    } else {
      queue.add(ticket);
      queues.put(conversation, queue);
    }
    return ticket;
  }

  private synchronized void remove(Ticket ticket) {
    Deque<Ticket> queue = queues.get(ticket.conversation);
    if (queue != null && queue.remove(ticket)) {
      ticket.hasPlace.complete(false);
      if (queue.isEmpty()) {
        queues.remove(ticket.conversation);
      }
    }
  }

  private synchronized void passOnPlace() {
    if (queues.isEmpty()) {
      freePlaces++;
      return;
    }
    ConversationState next = queues.keySet().iterator().next();
    Deque<Ticket> queue = requireNonNull(queues.remove(next));
    queue.remove().hasPlace.complete(true);
    if (!queue.isEmpty()) {
      queues.put(next, queue);
    }
  }

  /** One call's request for a place. */
  final class Ticket {
    private final ConversationState conversation;
    private final CompletableFuture<Boolean> hasPlace = new CompletableFuture<>();

    private Ticket(ConversationState conversation) {
      this.conversation = conversation;
    }

    /** Waits in the queue, and tells whether the call got a place. */
    boolean await(Duration timeout) {
      try {
        return hasPlace.get(timeout.toNanos(), TimeUnit.NANOSECONDS);
      } catch (TimeoutException | ExecutionException e) {
        withdraw();
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        withdraw();
      }
      return hasPlace.join();
    }

    /** Leaves the queue, unless the call has its place already. */
    void withdraw() {
      if (!hasPlace.isDone()) {
        remove(this);
      }
    }

    /** Gives the place, if the call got one, to the next call. Call this once. */
    void release() {
      if (hasPlace.getNow(false)) {
        passOnPlace();
      }
    }
  }
}
