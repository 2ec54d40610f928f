package aegis.host.notice;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Tells the agent what one sandbox was denied. A note names no rung, and nothing else that the tool
 * does not know already. Only the latest few are kept, so a tool cannot flood the agent.
 */
public final class AgentNotes {
  private static final int MAX_NOTES = 16;

  /** Each note with the number of its latest occurrence, oldest first. */
  private final Map<String, Long> notes = new LinkedHashMap<>();

  private long count;

  public synchronized void add(String note) {
    notes.remove(note);
    notes.put(note, ++count);
    if (notes.size() > MAX_NOTES) {
      notes.remove(notes.keySet().iterator().next());
    }
  }

  /** Returns how many notes have been added, repeats included. */
  public synchronized long count() {
    return count;
  }

  /** Returns the notes that were added or repeated after {@link #count} had this value. */
  public synchronized List<String> since(long earlierCount) {
    if (count == earlierCount) {
      return List.of();
    }
    return notes.entrySet().stream()
        .filter(note -> note.getValue() > earlierCount)
        .map(Map.Entry::getKey)
        .toList();
  }
}
