package aegis.secrets;

import static aegis.secrets.EscapeDecoder.WINDOW;
import static aegis.secrets.EscapeDecoder.slot;

import java.util.ArrayList;
import java.util.List;

/** Finds spellings of secrets in a stream, byte by byte, however their characters are escaped. */
final class SecretMatcher {
  /** The first {@code matched} characters of a spelling, which were found from {@code start} on. */
  private record Prefix(String spelling, int matched, long start) {}

  private final SecretEncodings encodings;
  private final EscapeDecoder decoder = new EscapeDecoder(this::advance);

  /** For each recent position, the prefixes that end there. */
  private final List<List<Prefix>> prefixes = new ArrayList<>();

  /** For each recent position, the fewest characters that the stream up to it can be read as. */
  private final long[] counts = new long[WINDOW];

  /** For each recent count, the first position that reached it. */
  private final long[] firstWithCount;

  private long highestCount;
  private long lastReset;
  private long matchStart;

  SecretMatcher(SecretEncodings encodings) {
    this.encodings = encodings;
    firstWithCount = new long[encodings.longest() + 2 * WINDOW];
    for (int i = 0; i < WINDOW; i++) {
      prefixes.add(new ArrayList<>());
    }
  }

  /** Takes a byte, and returns how many of the latest bytes spell a secret, or else 0. */
  int next(char c) {
    long end = decoder.position() + 1;
    prefixes.get(slot(end)).clear();
    counts[slot(end)] = Long.MAX_VALUE;
    matchStart = end;
    decoder.next(c);
    if (counts[slot(end)] > highestCount) {
      firstWithCount[(int) (++highestCount % firstWithCount.length)] = end;
    }
    return (int) (end - matchStart);
  }

  /** Starts afresh: no match will reach back past this point. */
  void reset() {
    decoder.skip();
    lastReset = decoder.position();
    prefixes.get(slot(lastReset)).clear();
    counts[slot(lastReset)] = 0;
    highestCount = 0;
  }

  /**
   * Returns how many of the latest bytes may be the start of a spelling. It counts characters and
   * compares none, since a tool that sees what is held back could then guess a secret letter by
   * letter.
   */
  int undecided() {
    long fewest = Long.MAX_VALUE;
    for (long at = decoder.earliestOpen(); at <= decoder.position(); at++) {
      fewest = Math.min(fewest, counts[slot(at)]);
    }
    long count = fewest - (encodings.longest() - 1);
    long start = count <= 0 ? lastReset : firstWithCount[(int) (count % firstWithCount.length)];
    return (int) (decoder.position() - start);
  }

  private void advance(char c, long start) {
    int here = slot(decoder.position());
    counts[here] = Math.min(counts[here], counts[slot(start)] + 1);
    List<Prefix> found = prefixes.get(here);
    int ofOtherReadings = found.size();
    for (String spelling : encodings.startingWith(c)) {
      add(found, ofOtherReadings, new Prefix(spelling, 1, start));
    }
    List<Prefix> before = prefixes.get(slot(start));
    for (int i = 0; i < before.size(); i++) {
      Prefix prefix = before.get(i);
      if (prefix.spelling().charAt(prefix.matched()) == c) {
        Prefix longer = new Prefix(prefix.spelling(), prefix.matched() + 1, prefix.start());
        add(found, ofOtherReadings, longer);
      }
    }
  }

  /** Of two readings that give the same prefix, the one that starts first covers the other. */
  private void add(List<Prefix> found, int ofOtherReadings, Prefix prefix) {
    if (prefix.matched() == prefix.spelling().length()) {
      matchStart = Math.min(matchStart, prefix.start());
      return;
    }
    for (int i = 0; i < ofOtherReadings; i++) {
      Prefix other = found.get(i);
      if (other.matched() == prefix.matched() && other.spelling().equals(prefix.spelling())) {
        found.set(i, other.start() <= prefix.start() ? other : prefix);
        return;
      }
    }
    found.add(prefix);
  }
}
