package aegis.secrets;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateEncodingException;
import java.util.Base64;
import java.util.List;

/** The forms in which clients read certificates. */
final class CertificateFormats {
  private CertificateFormats() {}

  static String pem(List<Certificate> certificates) {
    Base64.Encoder lines = Base64.getMimeEncoder(64, new byte[] {'\n'});
    StringBuilder text = new StringBuilder();
    try {
      for (Certificate certificate : certificates) {
        text.append("-----BEGIN CERTIFICATE-----\n");
        text.append(lines.encodeToString(certificate.getEncoded()));
        text.append("\n-----END CERTIFICATE-----\n");
      }
    } catch (CertificateEncodingException e) {
      throw new IllegalStateException("a certificate that was read cannot be written", e);
    }
    return text.toString();
  }

  /** Returns a JKS, since any JVM reads one with no password. */
  static KeyStore store(List<Certificate> certificates) throws GeneralSecurityException {
    KeyStore store = KeyStore.getInstance("JKS");
    try {
      store.load(null, null);
    } catch (IOException e) {
      throw new IllegalStateException("an empty store reads nothing", e);
    }
    for (Certificate certificate : certificates) {
      store.setCertificateEntry(Integer.toString(store.size()), certificate);
    }
    return store;
  }

  static byte[] jks(List<Certificate> certificates) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try {
      store(certificates).store(bytes, "changeit".toCharArray());
    } catch (GeneralSecurityException | IOException e) {
      throw new IllegalStateException("this JVM cannot write a trust store", e);
    }
    return bytes.toByteArray();
  }
}
