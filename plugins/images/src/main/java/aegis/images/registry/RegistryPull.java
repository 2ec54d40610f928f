package aegis.images.registry;

import aegis.images.format.Digests;
import aegis.images.format.Documents;
import aegis.images.format.ImageException;
import aegis.images.format.ImageName;
import aegis.images.format.SourceImage;
import aegis.images.unpack.UnpackBudget;
import aegis.spi.ImageStore;
import com.fasterxml.jackson.databind.JsonNode;
import com.google.cloud.tools.jib.api.Credential;
import com.google.cloud.tools.jib.api.DescriptorDigest;
import com.google.cloud.tools.jib.api.RegistryException;
import com.google.cloud.tools.jib.event.EventHandlers;
import com.google.cloud.tools.jib.registry.RegistryAliasGroup;
import com.google.cloud.tools.jib.registry.RegistryClient;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.DigestException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** One pull from a registry, by Jib's client. It logs in when asked, and retries what may pass. */
public final class RegistryPull implements SourceImage.Blobs {
  private interface Request<T> {
    T send() throws IOException, RegistryException;
  }

  private static final int MAX_ATTEMPTS = 4;
  private static final Duration FIRST_PAUSE = Duration.ofMillis(500);

  private final ImageName name;
  private final Path scratch;
  private final Consumer<String> progress;
  private final RegistryTransport transport;
  private final Optional<Credential> login;
  private final String loginAdvice;
  private RegistryClient client;
  private boolean usesPlainHttp;

  private RegistryPull(
      ImageName name,
      RegistrySettings settings,
      ImageStore.Connector connector,
      Path scratch,
      Consumer<String> progress)
      throws IOException {
    this.name = name;
    this.scratch = scratch;
    this.progress = progress;
    transport = new RegistryTransport(connector, settings.trust(name.registry()));
    // A helper that merely has no login for a public registry is not worth a message.
    List<String> warnings = new ArrayList<>();
    login = settings.login(name.registry(), warnings::add);
    loginAdvice =
        login.isPresent()
            ? "Check the name, and the login for " + name.registry()
            : "Check the name, or add a login for %s to %s, as docker login does%s"
                .formatted(
                    name.registry(),
                    settings.dockerConfig(),
                    warnings.isEmpty() ? "" : ". " + warnings.get(0));
    client = newClient(name, transport, login, false);
  }

  /** Returns the image for this machine. Each layer is downloaded when it is opened. */
  public static SourceImage start(
      ImageName name,
      RegistrySettings settings,
      ImageStore.Connector connector,
      Path scratch,
      Consumer<String> progress)
      throws IOException {
    RegistryPull pull = new RegistryPull(name, settings, connector, scratch, progress);
    byte[] top = pull.fetchManifest(name.qualifier());
    return SourceImage.resolve(pull, Digests.of(top), Documents.parse(top));
  }

  private static RegistryClient newClient(
      ImageName name, RegistryTransport transport, Optional<Credential> login, boolean plainHttp) {
    return RegistryClient.factory(
            EventHandlers.NONE,
            RegistryAliasGroup.getHost(name.registry()),
            name.repository(),
            transport.client(plainHttp))
        .setUserAgent("aegis")
        .setCredential(login.orElse(null))
        .newRegistryClient();
  }

  @Override
  public JsonNode manifest(String digest) throws IOException {
    return Documents.parse(fetchManifest(digest));
  }

  private byte[] fetchManifest(String qualifier) throws IOException {
    ByteArrayOutputStream reply = transport.expectDocument();
    send(() -> client.pullManifest(qualifier));
    byte[] manifest = reply.toByteArray();
    if (Digests.isDigest(qualifier)) {
      Digests.require(qualifier, Digests.of(manifest));
    }
    return manifest;
  }

  @Override
  public InputStream open(String digest, long size) throws IOException {
    if (size > UnpackBudget.MAX_BYTES) {
      throw ImageException.refusing("a layer is larger than 64GiB");
    }
    transport.expectBlob(size);
    Path file = scratch.resolve("download");
    try {
      DescriptorDigest wanted = DescriptorDigest.fromDigest(digest);
      send(
          () -> {
            try (OutputStream out = new DownloadFile(file, size, progress)) {
              return client.pullBlob(wanted, total -> {}, count -> {}).writeTo(out);
            }
          });
    } catch (DigestException e) {
      throw new IllegalArgumentException("not a digest: " + digest, e);
    } catch (UncheckedIOException cannotWrite) {
      throw cannotWrite.getCause();
    }
    return Files.newInputStream(file, StandardOpenOption.DELETE_ON_CLOSE);
  }

  private <T> T send(Request<T> request) throws IOException {
    Optional<String> challenge = Optional.empty();
    int attempts = 0;
    while (true) {
      try {
        if (challenge.isPresent()) {
          client.authPullByWwwAuthenticate(challenge.get());
        }
        return request.send();
      } catch (IOException | RegistryException | IllegalArgumentException e) {
        PullFailure failure = new PullFailure(e);
        if (challenge.isEmpty() && failure.challenge().isPresent()) {
          challenge = failure.challenge();
        } else if (failure.lacksTls()
            && !usesPlainHttp
            && RegistryTransport.isLoopback(name.registry())) {
          usesPlainHttp = true;
          client = newClient(name, transport, login, true);
        } else if (failure.isTemporary() && ++attempts < MAX_ATTEMPTS) {
          progress.accept("trying again after " + failure.summary());
          pause(FIRST_PAUSE.multipliedBy(1L << (attempts - 1)));
        } else {
          throw failure.explain(name, loginAdvice);
        }
      }
    }
  }

  private static void pause(Duration time) throws ImageException {
    try {
      Thread.sleep(time.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new ImageException("the pull was interrupted", e);
    }
  }
}
