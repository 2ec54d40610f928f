package aegis.rung.kubernetes.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.spi.RungContext;
import aegis.spi.RungException;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.http.WebSocket;
import io.fabric8.kubernetes.client.http.WebSocketHandshakeException;
import io.fabric8.kubernetes.client.jdkhttp.JdkHttpClientFactory;
import java.net.URI;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * The pods of one namespace, in the Kubernetes API. The fabric8 client reads the kubeconfig, and
 * does TLS and authentication. Its typed models are not used, since loading them takes seconds.
 */
public final class ClusterClient implements AutoCloseable {
  private static final JsonMapper JSON = new JsonMapper();
  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(4);
  private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(10);

  /** Each request in flight takes a connection. */
  private static final int MAX_REQUESTS = 32;

  private final HttpClient http;
  private final String server;
  private final String namespace;
  private final Duration timeout;
  private final ApiErrors errors;
  private final Semaphore requests = new Semaphore(MAX_REQUESTS, true);

  private ClusterClient(Config config, String namespace, RungContext context) {
    this.namespace = namespace;
    server = config.getMasterUrl().replaceAll("/+$", "");
    timeout = context.patience(REQUEST_TIMEOUT);
    errors = new ApiErrors(server, namespace);
    config.setConnectionTimeout((int) context.patience(CONNECT_TIMEOUT).toMillis());
    // A repeated request is harmless: a pod's name is chosen here, and a pod takes one connection.
    config.setRequestRetryBackoffLimit(1);
    config.setWebsocketPingInterval(0L);
    // Over HTTP/2, the API server sends GOAWAY with a 401, and the JDK then drops the response.
    config.setHttp2Disable(true);
    http = httpClient(config);
  }

  /**
   * A key in PKCS #8 does not name its algorithm in its first line, so the client takes it for RSA.
   */
  private static HttpClient httpClient(Config config) {
    try {
      return new JdkHttpClientFactory().newBuilder(config).build();
    } catch (KubernetesClientException notRsa) {
      config.setClientKeyAlgo("EC");
      return new JdkHttpClientFactory().newBuilder(config).build();
    }
  }

  /** Reads the kubeconfig, or else the service account of the pod that the host runs in. */
  public static ClusterClient open(
      Optional<String> contextName, Optional<String> namespace, RungContext context)
      throws RungException {
    try {
      Config config = Config.autoConfigure(contextName.orElse(null));
      Optional<String> found =
          Optional.ofNullable(config.getCurrentContext()).map(current -> current.getName());
      // The client would fall back to the current context, which may be another cluster.
      if (contextName.isPresent() && !found.equals(contextName)) {
        throw new RungException(
            "the kubeconfig has no context \"" + contextName.get() + "\"",
            "List them: kubectl config get-contexts");
      }
      if (found.isEmpty() && System.getenv("KUBERNETES_SERVICE_HOST") == null) {
        throw new RungException(
            "the kubeconfig has no current context",
            "Set the option \"context\", or run: kubectl config use-context NAME");
      }
      String name =
          namespace.or(() -> Optional.ofNullable(config.getNamespace())).orElse("default");
      return new ClusterClient(config, name, context);
    } catch (RuntimeException e) {
      // A parser's message would quote the file, which holds credentials.
      throw new RungException(
          "the kubeconfig, or a certificate or key that it names, cannot be read ("
              + e.getClass().getSimpleName()
              + ")",
          "For the details, run: kubectl version",
          e);
    }
  }

  @Override
  public String toString() {
    return "the namespace " + namespace + " at " + server;
  }

  /** Creates a pod, and returns it as the cluster's admission has left it. */
  public JsonNode create(String name, Map<String, Object> pod) throws RungException {
    HttpResponse<byte[]> response =
        send(request("").post("application/json", JSON.writeValueAsBytes(pod)));
    // The name is random, so a conflict means that a repeated request had worked the first time.
    return read(response.code() == 409 ? send(request("/" + name)) : response, "create pods");
  }

  public Optional<JsonNode> get(String name) throws RungException {
    HttpResponse<byte[]> response = send(request("/" + name));
    return response.code() == 404 ? Optional.empty() : Optional.of(read(response, "get pods"));
  }

  public JsonNode list(String labels, String fields) throws RungException {
    String query =
        "?resourceVersion=0&labelSelector=" + encode(labels) + "&fieldSelector=" + encode(fields);
    return read(send(request(query)), "list pods").path("items");
  }

  /** Deletes a pod with no grace, if it exists. */
  public void delete(String name) throws RungException {
    HttpResponse<byte[]> response =
        send(request("/" + name).delete("application/json", "{\"gracePeriodSeconds\":0}"));
    if (response.code() != 404) {
      read(response, "delete pods");
    }
  }

  /** Returns a socket that brings the pod's present state, and then each change, as JSON events. */
  public ApiSocket watch(String name) throws RungException {
    String query = "?watch=true&resourceVersion=0&fieldSelector=" + encode("metadata.name=" + name);
    // The API server refuses a watch over WebSocket that has no origin.
    return connect(
        http.newWebSocketBuilder().uri(uri(query)).header("Origin", server), "watch pods");
  }

  /** Starts a command in a container. The first byte of each message is the number of a stream. */
  public ApiSocket exec(String name, String container, List<String> command) throws RungException {
    StringBuilder path = new StringBuilder("/" + name + "/exec?stdin=true&stdout=true&stderr=true");
    path.append("&container=").append(container);
    command.forEach(word -> path.append("&command=").append(encode(word)));
    return connect(
        http.newWebSocketBuilder().uri(uri(path.toString())).subprotocol("v4.channel.k8s.io"),
        "get and create pods/exec");
  }

  public static JsonNode treeOf(Map<String, Object> object) {
    return JSON.valueToTree(object);
  }

  /** Parses what the cluster sent. Anything but JSON gives a node with no fields. */
  public static JsonNode parse(byte[] bytes) {
    try {
      return JSON.readTree(bytes);
    } catch (JacksonException e) {
      return JSON.missingNode();
    }
  }

  private ApiSocket connect(WebSocket.Builder builder, String action) throws RungException {
    ApiSocket socket = new ApiSocket();
    try {
      await(
          builder.connectTimeout(timeout.toMillis(), TimeUnit.MILLISECONDS).buildAsync(socket),
          action);
      return socket;
    } catch (RungException e) {
      socket.close();
      throw e;
    }
  }

  private HttpRequest.Builder request(String suffix) {
    return http.newHttpRequestBuilder()
        .uri(uri(suffix))
        .timeout(timeout.toMillis(), TimeUnit.MILLISECONDS);
  }

  private URI uri(String suffix) {
    return URI.create(server + "/api/v1/namespaces/" + encode(namespace) + "/pods" + suffix);
  }

  private static String encode(String text) {
    return URLEncoder.encode(text, UTF_8);
  }

  private HttpResponse<byte[]> send(HttpRequest.Builder request) throws RungException {
    requests.acquireUninterruptibly();
    try {
      return await(http.sendAsync(request.build(), byte[].class), "use pods");
    } finally {
      requests.release();
    }
  }

  /** An interrupt stays set, and does not end the wait: a pod might be made and never deleted. */
  private <T> T await(CompletableFuture<T> reply, String action) throws RungException {
    try {
      return reply.copy().orTimeout(timeout.toMillis(), TimeUnit.MILLISECONDS).join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof WebSocketHandshakeException refused
          ? errors.refused(refused.getResponse().code(), "", action)
          : errors.unreachable(e);
    }
  }

  private JsonNode read(HttpResponse<byte[]> response, String action) throws RungException {
    JsonNode body = parse(response.body());
    if (!response.isSuccessful()) {
      throw errors.refused(response.code(), body.path("message").asString(""), action);
    }
    return body;
  }

  @Override
  public void close() {
    http.close();
  }
}
