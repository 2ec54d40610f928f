package aegis.e2e.faults;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;

/** Draws the faults of each round. No kind comes again until every kind has come. */
final class FaultSchedule {
  private static final int MAX_OVERLAP = 4;

  private final SplittableRandom random;
  private final List<FaultKind> remaining = new ArrayList<>();
  private final Map<FaultKind, Integer> counts = new EnumMap<>(FaultKind.class);

  FaultSchedule(SplittableRandom random) {
    this.random = random;
  }

  Set<FaultKind> next() {
    if (remaining.isEmpty()) {
      remaining.addAll(List.of(FaultKind.values()));
    }
    Set<FaultKind> kinds = EnumSet.noneOf(FaultKind.class);
    int size = Math.min(1 + random.nextInt(MAX_OVERLAP), remaining.size());
    while (kinds.size() < size) {
      FaultKind kind = remaining.remove(random.nextInt(remaining.size()));
      kinds.add(kind);
      counts.merge(kind, 1, Integer::sum);
    }
    return kinds;
  }

  boolean hasDrawnEveryKind() {
    return counts.size() == FaultKind.values().length;
  }

  String report() {
    return "Faults: " + counts.values().stream().mapToInt(count -> count).sum() + " " + counts;
  }
}
