package aegis.host.call;

import java.time.Duration;
import java.util.List;

/** Who is told as a call ends. */
public interface Witness {
  /** The bytes of a call's three streams. */
  record Tally(long stdin, long stdout, long stderr) {}

  /** The tool is about to be killed. */
  void ending();

  /** Comes once, before the caller has the outcome. Returns notes for the operator. */
  List<String> ended(Verdict verdict, Duration elapsed, Tally tally);
}
