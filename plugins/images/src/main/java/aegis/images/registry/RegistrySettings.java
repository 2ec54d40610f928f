package aegis.images.registry;

import aegis.images.format.ImageException;
import com.google.cloud.tools.jib.api.Credential;
import com.google.cloud.tools.jib.api.LogEvent;
import com.google.cloud.tools.jib.registry.credentials.DockerConfigCredentialRetriever;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;

/** Finds a registry's login and certificate authorities where Docker and Podman keep them. */
public record RegistrySettings(Map<String, String> environment) {
  private static final List<String> SYSTEM_BUNDLES =
      List.of("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt");

  private Optional<Path> variable(String name) {
    return Optional.ofNullable(environment.get(name))
        .filter(value -> !value.isEmpty())
        .map(Path::of);
  }

  private Path home() {
    return variable("HOME").orElse(Path.of(System.getProperty("user.home")));
  }

  private Path dockerFolder() {
    return variable("DOCKER_CONFIG").orElse(home().resolve(".docker"));
  }

  Path dockerConfig() {
    return dockerFolder().resolve("config.json");
  }

  /** Reads the config files, and runs the credential helper that one names. */
  Optional<Credential> login(String registry, Consumer<String> warnings) throws ImageException {
    List<Path> files = new ArrayList<>();
    variable("REGISTRY_AUTH_FILE").ifPresent(files::add);
    files.add(dockerConfig());
    variable("XDG_RUNTIME_DIR").ifPresent(run -> files.add(run.resolve("containers/auth.json")));
    for (Path file : files) {
      try {
        Optional<Credential> found =
            file.toFile().length() == 0
                ? Optional.empty()
                : DockerConfigCredentialRetriever.create(registry, file)
                    .retrieve(
                        event -> {
                          if (event.getLevel() == LogEvent.Level.WARN) {
                            warnings.accept(event.getMessage());
                          }
                        });
        if (found.isPresent()) {
          return found;
        }
      } catch (IOException | RuntimeException mayQuoteAPassword) {
        throw new ImageException(
            file
                + " cannot be read as Docker's config: JSON in which each auth is USER:PASSWORD in"
                + " Base64. Mend it, or log in again");
      }
    }
    return Optional.empty();
  }

  /** Trusts the JVM's authorities, the system's, {@code SSL_CERT_FILE} and the registry's own. */
  SSLContext trust(String registry) throws IOException {
    try {
      KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
      store.load(null, null);
      TrustManagerFactory factory =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      factory.init((KeyStore) null);
      List<Certificate> all =
          new ArrayList<>(
              List.of(((X509TrustManager) factory.getTrustManagers()[0]).getAcceptedIssuers()));
      for (Path file : authorityFiles(registry)) {
        all.addAll(certificatesIn(file));
      }
      for (int index = 0; index < all.size(); index++) {
        store.setCertificateEntry("authority-" + index, all.get(index));
      }
      factory.init(store);
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(null, factory.getTrustManagers(), null);
      return context;
    } catch (GeneralSecurityException e) {
      throw new ImageException("TLS cannot be set up (" + e + "). Use another JVM", e);
    }
  }

  private List<Path> authorityFiles(String registry) throws IOException {
    List<Path> files = new ArrayList<>();
    SYSTEM_BUNDLES.stream().map(Path::of).filter(Files::isReadable).forEach(files::add);
    variable("SSL_CERT_FILE").ifPresent(files::add);
    for (Path base :
        List.of(
            Path.of("/etc/docker"),
            Path.of("/etc/containers"),
            dockerFolder(),
            home().resolve(".config/containers"))) {
      Path folder = base.resolve("certs.d").resolve(registry);
      if (Files.isDirectory(folder) && Files.isReadable(folder)) {
        try (DirectoryStream<Path> found = Files.newDirectoryStream(folder, "*.crt")) {
          found.forEach(files::add);
        }
      }
    }
    return files;
  }

  private static Collection<? extends Certificate> certificatesIn(Path file) throws ImageException {
    try (InputStream in = new BufferedInputStream(Files.newInputStream(file))) {
      return CertificateFactory.getInstance("X.509").generateCertificates(in);
    } catch (IOException | GeneralSecurityException e) {
      throw new ImageException(
          file + " cannot be read as certificates (" + e + "). Give a PEM file", e);
    }
  }
}
