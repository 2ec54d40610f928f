package aegis.secrets;

import aegis.spi.Endpoint;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/** The certificate authorities that are trusted for real servers. Immutable. */
final class TrustedRoots {
  /** Where Debian and Red Hat keep theirs. A JVM that is not the system's has other ones. */
  private static final List<String> SYSTEM_BUNDLES =
      List.of("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt");

  private final List<Certificate> certificates;
  private final String pem;
  private final SSLContext context;

  private TrustedRoots(Collection<Certificate> trusted) {
    certificates = List.copyOf(trusted);
    pem = CertificateFormats.pem(certificates);
    try {
      context = SSLContext.getInstance("TLS");
      context.init(null, managers(CertificateFormats.store(certificates)), null);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("this JVM has no TLS", e);
    }
  }

  static TrustedRoots ofMachine() {
    Set<Certificate> all = new LinkedHashSet<>();
    try {
      for (TrustManager manager : managers(null)) {
        if (manager instanceof X509TrustManager usual) {
          Collections.addAll(all, usual.getAcceptedIssuers());
        }
      }
    } catch (GeneralSecurityException unreadable) {
      // Trusting less is safe, and a server that needed them is reported.
    }
    for (String bundle : SYSTEM_BUNDLES) {
      try {
        all.addAll(read(Path.of(bundle)));
      } catch (IOException absent) {
        // That path belongs to another distribution.
      }
    }
    return new TrustedRoots(all);
  }

  TrustedRoots and(Path bundle) throws IOException {
    Set<Certificate> all = new LinkedHashSet<>(certificates);
    return all.addAll(read(bundle)) ? new TrustedRoots(all) : this;
  }

  private static Collection<? extends Certificate> read(Path bundle) throws IOException {
    try (InputStream in = new BufferedInputStream(Files.newInputStream(bundle))) {
      Collection<? extends Certificate> found =
          CertificateFactory.getInstance("X.509").generateCertificates(in);
      if (found.isEmpty()) {
        throw new IOException("it is empty");
      }
      return found;
    } catch (CertificateException e) {
      throw new IOException("it holds something else", e);
    }
  }

  private static TrustManager[] managers(@Nullable KeyStore store) throws GeneralSecurityException {
    TrustManagerFactory factory = TrustManagerFactory.getInstance("PKIX");
    factory.init(store);
    return factory.getTrustManagers();
  }

  List<Certificate> certificates() {
    return certificates;
  }

  String pem() {
    return pem;
  }

  /**
   * Starts TLS, and throws unless the server's certificate is valid for the target under these
   * authorities.
   */
  SSLSocket secure(Socket server, Endpoint target, String protocol) throws IOException {
    SSLSocket tls =
        (SSLSocket)
            context.getSocketFactory().createSocket(server, target.host(), target.port(), true);
    SSLParameters parameters = tls.getSSLParameters();
    parameters.setEndpointIdentificationAlgorithm("HTTPS");
    parameters.setApplicationProtocols(new String[] {protocol});
    tls.setSSLParameters(parameters);
    tls.startHandshake();
    return tls;
  }
}
