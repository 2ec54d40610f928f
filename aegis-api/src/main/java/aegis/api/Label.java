package aegis.api;

import java.util.Collection;
import java.util.Collections;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * What is known about a piece of output: how secret it is, and which sources have influenced it.
 * All output of a tool has the taint {@code tool:NAME}. Immutable.
 */
public final class Label {
  private static final Label EMPTY = of(Set.of(), Set.of());

  private final Set<String> secrecy;
  private final Set<String> taints;

  private Label(Collection<String> secrecy, Collection<String> taints) {
    this.secrecy = Collections.unmodifiableSet(new TreeSet<>(secrecy));
    this.taints = Collections.unmodifiableSet(new TreeSet<>(taints));
  }

  /** Returns the label of data that is neither secret nor tainted. */
  public static Label empty() {
    return EMPTY;
  }

  /** Returns the label with these tags. */
  public static Label of(Collection<String> secrecy, Collection<String> taints) {
    return new Label(secrecy, taints);
  }

  /** Returns the secrecy tags, sorted. */
  public Set<String> secrecy() {
    return secrecy;
  }

  /** Returns the taints, sorted. */
  public Set<String> taints() {
    return taints;
  }

  /** Returns the label of data derived from both: the union of their tags. */
  public Label join(Label other) {
    return new Label(union(secrecy, other.secrecy), union(taints, other.taints));
  }

  private static Set<String> union(Set<String> first, Set<String> second) {
    Set<String> both = new TreeSet<>(first);
    both.addAll(second);
    return both;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Label that
        && secrecy.equals(that.secrecy)
        && taints.equals(that.taints);
  }

  @Override
  public int hashCode() {
    return Objects.hash(secrecy, taints);
  }

  @Override
  public String toString() {
    return "secrecy " + secrecy + ", taints " + taints;
  }
}
