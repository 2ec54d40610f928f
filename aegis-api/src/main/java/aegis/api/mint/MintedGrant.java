package aegis.api.mint;

import aegis.api.Capability;
import aegis.api.Grant;

/** The only implementation of {@link Grant}. */
public final class MintedGrant implements Grant {
  private final Capability capability;
  private final Runnable revocation;

  public MintedGrant(Capability capability, Runnable revocation) {
    this.capability = capability;
    this.revocation = revocation;
  }

  @Override
  public Capability capability() {
    return capability;
  }

  @Override
  public void revoke() {
    revocation.run();
  }

  @Override
  public String toString() {
    return "grant of " + capability.name();
  }
}
