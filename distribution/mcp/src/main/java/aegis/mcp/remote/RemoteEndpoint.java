package aegis.mcp.remote;

import aegis.mcp.wire.UntrustedText;
import aegis.spi.Launch;
import aegis.spi.RungException;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;

/** A remote server's address and headers. The headers go to no other origin. */
final class RemoteEndpoint {
  /** The server sent the request to a place where it is not followed. */
  static final class RedirectException extends IOException {
    private static final long serialVersionUID = 1L;

    RedirectException(String message) {
      super(message);
    }
  }

  private static final int MAX_REDIRECTS = 3;

  /** The host gives every tool these variables. The others are the headers. */
  private static final Set<String> NOT_HEADERS = Set.of("PATH", "HOME", "LANG");

  private static final Pattern CREDENTIAL_NAME =
      Pattern.compile("(?i)auth|token|key|secret|cookie|passw");

  private final HttpClient client;
  private final URI url;
  private final Map<String, String> headers = new LinkedHashMap<>();
  private final CredentialMask mask;

  /** The command is the address, and then the names of the headers that came from variables. */
  RemoteEndpoint(HttpClient client, Launch launch) throws RungException {
    this.client = client;
    url = URI.create(launch.command().get(0));
    List<String> credentials = new ArrayList<>();
    for (Map.Entry<String, String> header : launch.environment().entrySet()) {
      String name = header.getKey();
      String value = header.getValue().strip();
      if (NOT_HEADERS.contains(name)) {
        continue;
      }
      if (!value.matches("[\\t -~]*")) {
        throw new RungException(
            "the value of the header " + name + " cannot be sent", "Give one line of ASCII");
      }
      headers.put(name, value);
      if (launch.command().contains(name) || CREDENTIAL_NAME.matcher(name).find()) {
        credentials.add(value);
      }
    }
    for (String parameter : Objects.toString(url.getQuery(), "").split("&", -1)) {
      String[] parts = parameter.split("=", 2);
      if (parts.length == 2 && CREDENTIAL_NAME.matcher(parts[0]).find()) {
        credentials.add(parts[1]);
      }
    }
    mask = new CredentialMask(credentials);
  }

  CredentialMask mask() {
    return mask;
  }

  /** Returns the host and any port. The rest of the address may hold a key. */
  @Override
  public String toString() {
    return url.getRawAuthority();
  }

  /** Sends a request, and follows redirects that keep the method and the origin. */
  HttpResponse<InputStream> send(HttpRequest.Builder request)
      throws IOException, InterruptedException {
    headers.forEach(request::setHeader);
    URI target = url;
    for (int count = 0; count <= MAX_REDIRECTS; count++) {
      HttpResponse<InputStream> response =
          client.send(request.uri(target).build(), HttpResponse.BodyHandlers.ofInputStream());
      int status = response.statusCode();
      if (status / 100 != 3) {
        return response;
      }
      response.body().close();
      try {
        target = target.resolve(response.headers().firstValue("Location").orElse(""));
      } catch (IllegalArgumentException malformed) {
        break;
      }
      if (!origin(target).equals(origin(url))) {
        throw new RedirectException(
            "it redirects to "
                + UntrustedText.quoted(mask.text(origin(target)))
                + ", where its headers may not go. If you trust that, put it in the url");
      }
      if (status != 307 && status != 308) {
        break;
      }
    }
    throw new RedirectException(
        "its redirect cannot be followed. Put the final address in the url");
  }

  private static String origin(URI address) {
    String scheme = String.valueOf(address.getScheme()).toLowerCase(Locale.ROOT);
    int port = address.getPort() >= 0 ? address.getPort() : scheme.equals("https") ? 443 : 80;
    return scheme + "://" + String.valueOf(address.getHost()).toLowerCase(Locale.ROOT) + ":" + port;
  }
}
