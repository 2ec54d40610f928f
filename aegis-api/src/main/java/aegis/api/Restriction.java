package aegis.api;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a delegated capability gives up. What is not mentioned stays as the parent has it, and a
 * bound looser than the parent's has no effect. Immutable.
 */
public final class Restriction {
  private @Nullable Duration lease;
  private @Nullable Long calls;
  private Limits limits = Limits.unset();
  private @Nullable List<Path> readable;
  private List<Path> writable = List.of();
  private @Nullable Set<String> variables;
  private @Nullable List<String> network;
  private List<Path> hidden = List.of();
  private boolean keepsHome = true;
  private boolean keepsTrace = true;

  private Restriction() {}

  /** Returns the restriction that gives up nothing. The delegate can still be revoked by itself. */
  public static Restriction none() {
    return new Restriction();
  }

  /** Returns a copy that is severed this long after delegation, by a monotonic clock. */
  public Restriction withLease(Duration lease) {
    if (lease.isNegative()) {
      throw new IllegalArgumentException("a lease cannot be negative: " + lease);
    }
    Restriction copy = copy();
    copy.lease = lease;
    return copy;
  }

  /** Returns a copy that allows this many calls and sessions in all, and refuses the rest. */
  public Restriction withCalls(long calls) {
    if (calls < 0) {
      throw new IllegalArgumentException("a call budget cannot be negative: " + calls);
    }
    Restriction copy = copy();
    copy.calls = calls;
    return copy;
  }

  /** Returns a copy whose calls are also bound by these limits. */
  public Restriction withLimits(Limits limits) {
    Restriction copy = copy();
    copy.limits = requireNonNull(limits);
    return copy;
  }

  /**
   * Returns a copy that keeps only these files. Each must lie within a grant of the parent that
   * allows as much. Relative paths start at the tool's working directory.
   */
  public Restriction withOnlyFiles(Collection<Path> readable, Collection<Path> writable) {
    Restriction copy = copy();
    copy.readable = List.copyOf(readable);
    copy.writable = List.copyOf(writable);
    return copy;
  }

  /** Returns a copy that keeps only these of the granted environment variables and secrets. */
  public Restriction withOnlyVariables(Collection<String> names) {
    Restriction copy = copy();
    copy.variables = Set.copyOf(names);
    return copy;
  }

  /**
   * Returns a copy that keeps only these endpoints, each as {@code host:port} within a grant of the
   * parent.
   */
  public Restriction withOnlyNetwork(Collection<String> endpoints) {
    Restriction copy = copy();
    copy.network = List.copyOf(endpoints);
    return copy;
  }

  /**
   * Returns a copy that cannot read, change or move these paths. Each must lie inside one of the
   * kept grants. Relative paths start at the tool's working directory.
   */
  public Restriction withHidden(Collection<Path> paths) {
    Restriction copy = copy();
    copy.hidden = List.copyOf(paths);
    return copy;
  }

  /**
   * Returns a copy that has a private {@code HOME}, and gives up the grant of the tool's lasting
   * one. {@link #withOnlyFiles} has the same effect unless it keeps that folder writable.
   */
  public Restriction withoutHome() {
    Restriction copy = copy();
    copy.keepsHome = false;
    return copy;
  }

  /** Returns a copy whose processes cannot trace each other. */
  public Restriction withoutTrace() {
    Restriction copy = copy();
    copy.keepsTrace = false;
    return copy;
  }

  /** Returns the paths to hide, besides those that are hidden from the parent. */
  public List<Path> hidden() {
    return hidden;
  }

  /** Tells whether the parent's lasting home is kept, if it has one. */
  public boolean keepsHome() {
    return keepsHome;
  }

  /** Tells whether the parent's right to trace is kept, if it has that. */
  public boolean keepsTrace() {
    return keepsTrace;
  }

  /** Returns the endpoints kept, or empty if all the parent's are kept. */
  public Optional<List<String>> network() {
    return Optional.ofNullable(network);
  }

  /** Returns the lease, if any. */
  public Optional<Duration> lease() {
    return Optional.ofNullable(lease);
  }

  /** Returns the call budget, if any. */
  public Optional<Long> calls() {
    return Optional.ofNullable(calls);
  }

  /** Returns the added limits. */
  public Limits limits() {
    return limits;
  }

  /** Returns the paths kept for reading, or empty if all the parent's files are kept. */
  public Optional<List<Path>> readable() {
    return Optional.ofNullable(readable);
  }

  /** Returns the paths kept for writing, or empty if all the parent's files are kept. */
  public Optional<List<Path>> writable() {
    return readable().map(narrowed -> writable);
  }

  /** Returns the variables kept, or empty if all the parent's are kept. */
  public Optional<Set<String>> variables() {
    return Optional.ofNullable(variables);
  }

  private Restriction copy() {
    Restriction copy = new Restriction();
    copy.lease = lease;
    copy.calls = calls;
    copy.limits = limits;
    copy.readable = readable;
    copy.writable = writable;
    copy.variables = variables;
    copy.network = network;
    copy.hidden = hidden;
    copy.keepsHome = keepsHome;
    copy.keepsTrace = keepsTrace;
    return copy;
  }
}
