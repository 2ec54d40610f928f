package aegis.mcp.remote;

import aegis.host.config.GatewaySettings;
import aegis.mcp.runtime.GatewayThreads;
import aegis.spi.Exit;
import aegis.spi.Feature;
import aegis.spi.Launch;
import aegis.spi.Probe;
import aegis.spi.Rung;
import aegis.spi.RungContext;
import aegis.spi.RungDescriptor;
import aegis.spi.RungException;
import aegis.spi.Running;
import aegis.spi.Sandbox;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.io.InputStream;
import java.net.http.HttpClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/**
 * Presents a remote server to the host as a tool on stdio, so that it gets the same admission,
 * labels, audit and revocation as any other. It runs no program, and confines nothing.
 */
public final class RemoteRung implements Rung {
  private final GatewayThreads threads = new GatewayThreads();
  private @Nullable HttpClient client;

  @Override
  public RungDescriptor descriptor() {
    return RungDescriptor.builder(
            GatewaySettings.REMOTE_RUNG, "Streamable HTTP to a server elsewhere")
        .unconfined()
        .idleMemory(0)
        .features(Feature.SESSIONS, Feature.NETWORK)
        .build();
  }

  @Override
  public Probe probe(RungContext context) {
    return Probe.usable();
  }

  @Override
  public Sandbox prepare(SandboxSpec spec, RungContext context) throws RungException {
    HttpClient http = client();
    return new Sandbox() {
      private @Nullable RemoteSession session;
      private boolean killed;

      @Override
      public synchronized Running start(Launch launch) throws RungException {
        session = new RemoteSession(new RemoteEndpoint(http, launch), threads);
        if (killed) {
          session.end(Exit.killed());
        }
        return session;
      }

      @Override
      public synchronized void kill() {
        killed = true;
        if (session != null) {
          session.end(Exit.killed());
        }
      }
    };
  }

  private synchronized HttpClient client() throws RungException {
    if (client == null) {
      client =
          HttpClient.newBuilder()
              .version(HttpClient.Version.HTTP_1_1)
              .followRedirects(HttpClient.Redirect.NEVER)
              .connectTimeout(Duration.ofSeconds(20))
              .sslContext(trust(System.getenv().getOrDefault("SSL_CERT_FILE", "")))
              .build();
    }
    return client;
  }

  /** Trusts what the JVM does, and the authorities in a file, if one is named. */
  private static SSLContext trust(String file) throws RungException {
    try {
      if (file.isEmpty()) {
        return SSLContext.getDefault();
      }
      List<Certificate> trusted = new ArrayList<>();
      try (InputStream in = Files.newInputStream(Path.of(file))) {
        trusted.addAll(CertificateFactory.getInstance("X.509").generateCertificates(in));
      }
      TrustManagerFactory managers = TrustManagerFactory.getInstance("PKIX");
      managers.init((KeyStore) null);
      Collections.addAll(
          trusted, ((X509TrustManager) managers.getTrustManagers()[0]).getAcceptedIssuers());
      KeyStore store = KeyStore.getInstance("JKS");
      store.load(null, null);
      for (Certificate certificate : trusted) {
        store.setCertificateEntry(Integer.toString(store.size()), certificate);
      }
      managers.init(store);
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(null, managers.getTrustManagers(), null);
      return context;
    } catch (IOException | GeneralSecurityException e) {
      throw new RungException(
          "SSL_CERT_FILE names no readable file of certificates (" + e + ")",
          "Correct or unset it",
          e);
    }
  }
}
