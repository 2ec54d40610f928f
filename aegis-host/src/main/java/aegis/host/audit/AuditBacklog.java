package aegis.host.audit;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** A bounded queue of one host's records that are still to be written, oldest first. */
final class AuditBacklog {
  static final int MAX_RECORDS = 16_384;

  /** An agent can cause refusals at will, and they must not displace the ends of calls. */
  static final int MAX_FOR_REFUSALS = 4096;

  private final String host;
  private final Deque<PendingRecord> records = new ArrayDeque<>();
  private long dropped;

  AuditBacklog(String host) {
    this.host = host;
  }

  /** Returns the entry as a record of this host, at this moment. */
  PendingRecord stamp(AuditEntry entry) {
    return new PendingRecord(System.currentTimeMillis(), host, entry.fields());
  }

  /** Queues the entry, or only counts it if the queue is full. */
  synchronized void add(AuditEntry entry) {
    if (records.size() < (entry.isRefusal() ? MAX_FOR_REFUSALS : MAX_RECORDS)) {
      records.add(stamp(entry));
    } else {
      dropped++;
    }
  }

  synchronized boolean isEmpty() {
    return records.isEmpty() && dropped == 0;
  }

  /** Returns a copy of the oldest records, and leaves them in the queue. */
  synchronized List<PendingRecord> peek(int max) {
    if (dropped > 0 && records.size() < max) {
      records.add(stamp(new AuditEntry("overflow").put("dropped", dropped)));
      dropped = 0;
    }
    List<PendingRecord> oldest = new ArrayList<>();
    for (PendingRecord record : records) {
      if (oldest.size() == max) {
        break;
      }
      oldest.add(record);
    }
    return oldest;
  }

  synchronized void removeOldest(int count) {
    for (int i = 0; i < count; i++) {
      records.remove();
    }
  }
}
