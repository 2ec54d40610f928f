package aegis.api;

import aegis.api.mint.MintedGrant;

/** The right to revoke a capability. Keep the grant, and give away only its capability. */
public sealed interface Grant extends AutoCloseable permits MintedGrant {
  /** Returns the capability that this grant controls. */
  Capability capability();

  /**
   * Severs the capability and all that were delegated from it, for good. Calls in flight are
   * killed, and this waits for them to die. Revoking again does nothing.
   */
  void revoke();

  /** Revokes the capability. */
  @Override
  default void close() {
    revoke();
  }
}
