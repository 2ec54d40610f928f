package aegis.secrets;

import aegis.spi.Endpoint;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigInteger;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.SecureRandom;
import java.security.cert.Certificate;
import java.security.spec.ECGenParameterSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManager;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509ExtensionUtils;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** The certificate authority of one sandbox. Its key is never stored, and dies with the call. */
final class CertificateAuthority {
  private static final SecureRandom RANDOM = new SecureRandom();
  private static final X500Name NAME = new X500Name("CN=Aegis authority for one sandbox");
  private static final X500Name SERVER = new X500Name("CN=Aegis");

  /** Allows for a guest's clock skew, and for the time that a sandbox takes to start. */
  private static final Duration SLACK = Duration.ofHours(1);

  /** Some clients refuse a server's certificate that lasts much longer. */
  private static final Duration LONGEST = Duration.ofDays(365);

  /** Bounds the cache, since a wildcard grant lets a tool name any number of hosts. */
  private static final int MOST_REMEMBERED = 64;

  private final Instant from = Instant.now().minus(SLACK);
  private final Instant until;
  private final KeyPair keys;
  private final Certificate certificate;
  private final Map<List<String>, SSLContext> servers = new HashMap<>();

  CertificateAuthority(Optional<Duration> life) {
    until =
        Instant.now()
            .plus(SLACK)
            .plus(life.filter(asked -> asked.compareTo(LONGEST) < 0).orElse(LONGEST));
    try {
      keys = newKeys();
      certificate =
          signed(
              draft(NAME, keys)
                  .addExtension(Extension.basicConstraints, true, new BasicConstraints(0))
                  .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.keyCertSign)));
    } catch (GeneralSecurityException | IOException | OperatorCreationException e) {
      throw new IllegalStateException("this JVM cannot make a certificate", e);
    }
  }

  Certificate certificate() {
    return certificate;
  }

  /** Terminates a tool's TLS connection as the server of these canonical names and addresses. */
  SSLSocket secure(Socket tool, List<String> hosts) throws IOException {
    SSLSocket tls =
        (SSLSocket)
            contextFor(hosts).getSocketFactory().createSocket(tool, (InputStream) null, true);
    SSLParameters parameters = tls.getSSLParameters();
    // The first of these that the tool offers is chosen.
    parameters.setApplicationProtocols(new String[] {"http/1.1", "http/1.0", "h2"});
    tls.setSSLParameters(parameters);
    tls.startHandshake();
    return tls;
  }

  private synchronized SSLContext contextFor(List<String> hosts) throws IOException {
    SSLContext context = servers.get(hosts);
    if (context == null) {
      if (servers.size() == MOST_REMEMBERED) {
        servers.clear();
      }
      try {
        context = newContext(hosts);
      } catch (GeneralSecurityException | OperatorCreationException e) {
        throw new IOException("no certificate could be made", e);
      }
      servers.put(hosts, context);
    }
    return context;
  }

  private SSLContext newContext(List<String> hosts)
      throws GeneralSecurityException, IOException, OperatorCreationException {
    KeyPair own = newKeys();
    GeneralName[] names =
        hosts.stream().map(CertificateAuthority::nameOf).toArray(GeneralName[]::new);
    Certificate leaf =
        signed(
            draft(SERVER, own)
                .addExtension(Extension.basicConstraints, true, new BasicConstraints(false))
                .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.digitalSignature))
                .addExtension(
                    Extension.extendedKeyUsage,
                    false,
                    new ExtendedKeyUsage(KeyPurposeId.id_kp_serverAuth))
                .addExtension(Extension.subjectAlternativeName, false, new GeneralNames(names)));
    KeyStore store = CertificateFormats.store(List.of());
    store.setKeyEntry("server", own.getPrivate(), new char[0], new Certificate[] {leaf});
    KeyManagerFactory managers = KeyManagerFactory.getInstance("SunX509");
    managers.init(store, new char[0]);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(managers.getKeyManagers(), new TrustManager[0], RANDOM);
    return context;
  }

  private static GeneralName nameOf(String host) {
    return new GeneralName(
        Endpoint.of(host, 1).isAddress() ? GeneralName.iPAddress : GeneralName.dNSName, host);
  }

  private static KeyPair newKeys() throws GeneralSecurityException {
    KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
    generator.initialize(new ECGenParameterSpec("secp256r1"), RANDOM);
    return generator.generateKeyPair();
  }

  /** Python checks strictly since 3.13, and then wants both identifiers. */
  private X509v3CertificateBuilder draft(X500Name subject, KeyPair own)
      throws GeneralSecurityException, IOException {
    JcaX509ExtensionUtils identifiers = new JcaX509ExtensionUtils();
    BigInteger serial = new BigInteger(127, RANDOM).setBit(127);
    return new JcaX509v3CertificateBuilder(
            NAME, serial, Date.from(from), Date.from(until), subject, own.getPublic())
        .addExtension(
            Extension.subjectKeyIdentifier,
            false,
            identifiers.createSubjectKeyIdentifier(own.getPublic()))
        .addExtension(
            Extension.authorityKeyIdentifier,
            false,
            identifiers.createAuthorityKeyIdentifier(keys.getPublic()));
  }

  private Certificate signed(X509v3CertificateBuilder draft)
      throws GeneralSecurityException, OperatorCreationException {
    return new JcaX509CertificateConverter()
        .getCertificate(
            draft.build(new JcaContentSignerBuilder("SHA256withECDSA").build(keys.getPrivate())));
  }
}
