package aegis.host.text;

import java.util.Collection;
import java.util.Comparator;
import java.util.Optional;
import java.util.TreeSet;

/** Guesses what a misspelt word was meant to be. */
public final class Suggestions {
  private Suggestions() {}

  /** Returns a sentence that proposes the nearest known word, or else lists them all. */
  public static String advice(String word, Collection<String> known) {
    if (known.isEmpty()) {
      return "There are none.";
    }
    return nearest(word, known)
        .map(near -> "Did you mean \"" + near + "\"?")
        .orElseGet(() -> "Choose from: " + String.join(", ", new TreeSet<>(known)) + ".");
  }

  /** Returns the known word that is within one or two edits of this one. */
  public static Optional<String> nearest(String word, Collection<String> known) {
    int maxEdits = word.length() <= 4 ? 1 : 2;
    return known.stream()
        .filter(candidate -> Math.abs(candidate.length() - word.length()) <= maxEdits)
        .filter(candidate -> distance(word, candidate) <= maxEdits)
        .min(Comparator.comparingInt(candidate -> distance(word, candidate)));
  }

  /** Counts insertions, deletions, substitutions, and swaps of neighbours. */
  private static int distance(String a, String b) {
    int[][] cost = new int[a.length() + 1][b.length() + 1];
    for (int i = 0; i <= a.length(); i++) {
      for (int j = 0; j <= b.length(); j++) {
        if (i == 0 || j == 0) {
          cost[i][j] = i + j;
          continue;
        }
        int substitute = cost[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
        cost[i][j] = Math.min(substitute, Math.min(cost[i - 1][j], cost[i][j - 1]) + 1);
        if (i > 1
            && j > 1
            && a.charAt(i - 1) == b.charAt(j - 2)
            && a.charAt(i - 2) == b.charAt(j - 1)) {
          cost[i][j] = Math.min(cost[i][j], cost[i - 2][j - 2] + 1);
        }
      }
    }
    return cost[a.length()][b.length()];
  }
}
