package aegis.api.mint;

import static java.util.Objects.requireNonNull;

import aegis.api.Capability;
import aegis.api.Grant;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Restriction;
import aegis.api.Session;
import java.util.concurrent.CompletableFuture;

/** The only implementation of {@link Capability}. */
public final class MintedCapability implements Capability {
  /** The host's side of a capability. */
  public interface Backing {
    Outcome invoke(Request request);

    CompletableFuture<Outcome> invokeAsync(Request request);

    Session open(Request request);

    Grant delegate(Restriction restriction);
  }

  private final String name;
  private final Backing backing;

  public MintedCapability(String name, Backing backing) {
    this.name = name;
    this.backing = backing;
  }

  /** Returns the backing. It is static so that no serializer finds it as a property. */
  public static Backing backingOf(Capability capability) {
    return ((MintedCapability) capability).backing;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public Outcome invoke(Request request) {
    return backing.invoke(requireNonNull(request, "request"));
  }

  @Override
  public CompletableFuture<Outcome> invokeAsync(Request request) {
    return backing.invokeAsync(requireNonNull(request, "request"));
  }

  @Override
  public Session open(Request request) {
    return backing.open(requireNonNull(request, "request"));
  }

  @Override
  public Grant delegate(Restriction restriction) {
    return backing.delegate(requireNonNull(restriction, "restriction"));
  }

  @Override
  public String toString() {
    return "capability " + name;
  }
}
