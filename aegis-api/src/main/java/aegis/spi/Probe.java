package aegis.spi;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a rung found on this machine. Immutable. */
public final class Probe {
  private final @Nullable String reason;
  private final String fix;
  private final Map<Feature, String> lacking;
  private final List<String> notes;

  private Probe(
      @Nullable String reason, String fix, Map<Feature, String> lacking, List<String> notes) {
    this.reason = reason;
    this.fix = fix;
    this.lacking = Map.copyOf(lacking);
    this.notes = List.copyOf(notes);
  }

  /** The rung works here, with all its declared features. */
  public static Probe usable() {
    return new Probe(null, "", Map.of(), List.of());
  }

  /** The rung does not work here. Takes the cause, and what the operator can do about it. */
  public static Probe unusable(String reason, String fix) {
    return new Probe(requireNonNull(reason), requireNonNull(fix), Map.of(), List.of());
  }

  /** Returns a copy in which a declared feature is missing here, with the cause and the fix. */
  public Probe without(Feature feature, String causeAndFix) {
    Map<Feature, String> more = new HashMap<>(lacking);
    more.put(feature, causeAndFix);
    return new Probe(reason, fix, more, notes);
  }

  /** Returns a copy with a line for {@code aegis doctor}, on how something is enforced here. */
  public Probe withNote(String note) {
    List<String> more = new ArrayList<>(notes);
    more.add(note);
    return new Probe(reason, fix, lacking, more);
  }

  /** Returns why the rung is unusable, or empty if it is usable. */
  public Optional<String> reason() {
    return Optional.ofNullable(reason);
  }

  /** Returns what would make the rung usable, or an empty string. */
  public String fix() {
    return fix;
  }

  /** Returns the declared features that are missing here, each with its cause and fix. */
  public Map<Feature, String> lacking() {
    return lacking;
  }

  /** Returns the notes, in order. */
  public List<String> notes() {
    return notes;
  }
}
