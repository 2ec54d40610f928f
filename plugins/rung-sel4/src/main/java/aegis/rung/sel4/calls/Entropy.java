package aegis.rung.sel4.calls;

import java.security.SecureRandom;

/** All of the tool's random bytes are the host's. */
public final class Entropy {
  private static final SecureRandom SOURCE = new SecureRandom();

  private Entropy() {}

  public static byte[] bytes(int count) {
    byte[] bytes = new byte[count];
    SOURCE.nextBytes(bytes);
    return bytes;
  }
}
