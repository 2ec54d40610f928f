package aegis.host.membrane;

/**
 * A revocation that has taken effect: no call is admitted, and those in flight are being killed.
 */
public interface Revocation {
  /** Waits until the tools are dead, and then records the revocation. Call this once. */
  void await();
}
