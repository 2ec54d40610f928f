package aegis.images.registry;

import aegis.images.format.ImageException;
import aegis.images.format.ImageName;
import com.google.api.client.http.HttpResponseException;
import com.google.cloud.tools.jib.api.RegistryUnauthorizedException;
import java.io.EOFException;
import java.io.InterruptedIOException;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.security.cert.CertificateException;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.apache.http.ConnectionClosedException;
import org.apache.http.MalformedChunkCodingException;
import org.apache.http.NoHttpResponseException;

/** Classifies why a request to a registry failed, by the types and status codes of its causes. */
record PullFailure(Exception thrown) {
  private <T extends Throwable> Optional<T> cause(Class<T> type) {
    return Stream.<Throwable>iterate(thrown, Objects::nonNull, Throwable::getCause)
        .filter(type::isInstance)
        .map(type::cast)
        .findFirst();
  }

  private int status() {
    return cause(HttpResponseException.class).map(HttpResponseException::getStatusCode).orElse(0);
  }

  /** Returns the registry's request for a login, if it made one. */
  Optional<String> challenge() {
    return cause(RegistryUnauthorizedException.class)
        .map(refusal -> refusal.getHttpResponseException().getHeaders().getAuthenticate());
  }

  private boolean isUntrusted() {
    return cause(CertificateException.class).isPresent()
        || cause(SSLPeerUnverifiedException.class).isPresent();
  }

  /** Tells whether the server answered a TLS handshake with something else. */
  boolean lacksTls() {
    return cause(SSLException.class)
        .filter(e -> e.getClass() == SSLException.class && e.getCause() == null)
        .isPresent();
  }

  private boolean hasWrongDigest() {
    // Jib does not export this type.
    return Stream.<Throwable>iterate(thrown, Objects::nonNull, Throwable::getCause)
        .anyMatch(
            cause -> cause.getClass().getSimpleName().equals("UnexpectedBlobDigestException"));
  }

  /** Tells whether the connection broke, or the server is busy or faulty. */
  boolean isTemporary() {
    if (status() != 0) {
      return status() == 408 || status() == 429 || status() >= 500;
    }
    return Stream.of(
            SocketException.class,
            InterruptedIOException.class,
            EOFException.class,
            ConnectionClosedException.class,
            NoHttpResponseException.class,
            MalformedChunkCodingException.class)
        .anyMatch(type -> cause(type).isPresent());
  }

  /** Returns the cause in a few words. */
  String summary() {
    if (status() != 0) {
      return "HTTP " + status();
    }
    Throwable root =
        Stream.<Throwable>iterate(thrown, Objects::nonNull, Throwable::getCause)
            .reduce((outer, inner) -> inner)
            .orElseThrow();
    return ImageException.quote(Objects.requireNonNullElse(root.getMessage(), root.toString()));
  }

  /** {@code loginAdvice} says what to do if the registry refuses the user. */
  ImageException explain(ImageName name, String loginAdvice) {
    return cause(ImageException.class)
        .orElseGet(
            () ->
                new ImageException(
                    name + " cannot be pulled: " + reason(name.registry(), loginAdvice), thrown));
  }

  private String reason(String registry, String loginAdvice) {
    if (status() == 401 || status() == 403) {
      return "the registry denies access, or has no such image (" + summary() + "). " + loginAdvice;
    }
    if (status() == 404) {
      return "the registry has no such image, or lacks a part of it. Check the name and the tag";
    }
    if (hasWrongDigest()) {
      return "a download has a wrong digest. The image is damaged or was tampered with. Fetch it"
          + " from another source";
    }
    if (isUntrusted()) {
      return "the server's certificate is not trusted (%s). Name its authority's PEM file in SSL_CERT_FILE"
          .formatted(summary());
    }
    if (lacksTls()) {
      return "the server does not speak TLS. Only a registry at localhost may use plain HTTP";
    }
    if (cause(UnknownHostException.class).isPresent()) {
      return "a host is unknown (%s). Check the name, or set https_proxy".formatted(summary());
    }
    return "a request to %s failed (%s). Check the registry and the network, and try again"
        .formatted(registry, summary());
  }
}
