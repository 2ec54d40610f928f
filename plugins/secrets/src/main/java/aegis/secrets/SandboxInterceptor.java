package aegis.secrets;

import static java.nio.charset.StandardCharsets.US_ASCII;

import aegis.spi.Connection;
import aegis.spi.secrets.SecretInterceptor;
import java.io.IOException;
import java.security.cert.Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * One sandbox's certificate authority, the files that make its clients trust it, and the secrets to
 * mask.
 */
record SandboxInterceptor(
    TrustedRoots roots, CertificateAuthority authority, SecretEncodings encodings)
    implements SecretInterceptor.ForSandbox {
  private static final String ALONE = ".aegis-authority.pem";
  private static final String BUNDLE = ".aegis-bundle.pem";
  private static final String STORE = ".aegis-bundle.jks";

  /** Each replaces a client's own roots, so the bundle holds the real ones too. */
  private static final List<String> BUNDLE_VARIABLES =
      List.of(
          "SSL_CERT_FILE",
          "CURL_CA_BUNDLE",
          "REQUESTS_CA_BUNDLE",
          "GIT_SSL_CAINFO",
          "AWS_CA_BUNDLE",
          "CARGO_HTTP_CAINFO");

  @Override
  public Map<String, byte[]> homeFiles() {
    List<Certificate> all = new ArrayList<>(List.of(authority.certificate()));
    String own = CertificateFormats.pem(all);
    all.addAll(roots.certificates());
    return Map.of(
        ALONE, own.getBytes(US_ASCII),
        BUNDLE, (own + roots.pem()).getBytes(US_ASCII),
        STORE, CertificateFormats.jks(all));
  }

  @Override
  public void trust(Map<String, String> environment, String home) {
    BUNDLE_VARIABLES.forEach(name -> environment.put(name, home + "/" + BUNDLE));
    environment.put("NODE_EXTRA_CA_CERTS", home + "/" + ALONE);
    environment.put("DENO_CERT", home + "/" + ALONE);
    environment.merge(
        "JAVA_TOOL_OPTIONS",
        "-Djavax.net.ssl.trustStore=" + home + "/" + STORE,
        (given, added) -> given + " " + added);
  }

  @Override
  public Connection intercept(Connection server, SecretInterceptor.ConnectionPolicy policy)
      throws IOException {
    return new InterceptedConnection(this, server, policy).start();
  }
}
