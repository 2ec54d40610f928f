package aegis.rung.sel4.calls;

import java.security.SecureRandom;

/** Supplies the tool's random bytes from the host's secure generator. */
public final class Entropy {
  private static final SecureRandom SOURCE = new SecureRandom();

  private Entropy() {}

  public static byte[] bytes(int count) {
    byte[] bytes = new byte[count];
    SOURCE.nextBytes(bytes);
    return bytes;
  }
}
