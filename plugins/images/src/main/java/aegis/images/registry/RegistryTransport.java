package aegis.images.registry;

import aegis.images.format.Documents;
import aegis.images.format.ImageException;
import aegis.spi.ImageStore;
import com.google.api.client.http.HttpTransport;
import com.google.api.client.http.apache.v2.ApacheHttpTransport;
import com.google.cloud.tools.jib.api.LogEvent;
import com.google.cloud.tools.jib.http.FailoverHttpClient;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Constructor;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import org.apache.commons.io.input.ProxyInputStream;
import org.apache.commons.io.input.TeeInputStream;
import org.apache.http.HttpEntity;
import org.apache.http.HttpHost;
import org.apache.http.HttpResponse;
import org.apache.http.config.RegistryBuilder;
import org.apache.http.conn.socket.ConnectionSocketFactory;
import org.apache.http.conn.ssl.SSLConnectionSocketFactory;
import org.apache.http.entity.InputStreamEntity;
import org.apache.http.impl.NoConnectionReuseStrategy;
import org.apache.http.impl.client.HttpClientBuilder;
import org.apache.http.impl.conn.PoolingHttpClientConnectionManager;
import org.apache.http.protocol.HttpContext;
import org.jspecify.annotations.Nullable;

/**
 * The HTTP beneath Jib's registry client. It connects through the host, always checks certificates,
 * uses plain HTTP only toward this machine, and bounds each reply.
 */
final class RegistryTransport {
  private final ImageStore.Connector connector;
  private final SSLConnectionSocketFactory tls;
  private long maxReplyBytes = Documents.MAX_BYTES;
  private @Nullable ByteArrayOutputStream lastDocument;

  RegistryTransport(ImageStore.Connector connector, SSLContext trust) {
    this.connector = connector;
    tls = new SSLConnectionSocketFactory(trust);
  }

  static boolean isLoopback(String hostAndPort) {
    return hostAndPort.matches("(localhost|127(\\.\\d{1,3}){3}|\\[::1\\])(:\\d+)?");
  }

  /** Lets the next replies be as large as a blob. */
  void expectBlob(long bytes) {
    maxReplyBytes = Math.max(bytes, Documents.MAX_BYTES);
    lastDocument = null;
  }

  /** Returns where the latest reply is kept from now on, since Jib drops fields of a manifest. */
  ByteArrayOutputStream expectDocument() {
    maxReplyBytes = Documents.MAX_BYTES;
    lastDocument = new ByteArrayOutputStream();
    return lastDocument;
  }

  /**
   * Jib's public constructor takes no transport, and retries even a bad certificate for a minute.
   *
   * @param triesPlainHttp whether to repeat a request in plain HTTP if TLS fails
   */
  FailoverHttpClient client(boolean triesPlainHttp) {
    Supplier<HttpTransport> transports = this::transport;
    Consumer<LogEvent> noLog = event -> {};
    try {
      Constructor<FailoverHttpClient> constructor =
          FailoverHttpClient.class.getDeclaredConstructor(
              boolean.class,
              boolean.class,
              Consumer.class,
              Supplier.class,
              Supplier.class,
              boolean.class);
      constructor.setAccessible(true);
      return constructor.newInstance(
          triesPlainHttp, triesPlainHttp, noLog, transports, transports, false);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(
          "this version of jib-core is not the one that Aegis was built with", e);
    }
  }

  private HttpTransport transport() {
    Sockets sockets = new Sockets();
    return new ApacheHttpTransport(
        HttpClientBuilder.create()
            .setConnectionManager(
                new PoolingHttpClientConnectionManager(
                    RegistryBuilder.<ConnectionSocketFactory>create()
                        .register("http", sockets)
                        .register("https", sockets)
                        .build(),
                    // The connector looks the name up, or leaves that to a proxy.
                    name -> new InetAddress[] {InetAddress.getLoopbackAddress()}))
            .setConnectionReuseStrategy(NoConnectionReuseStrategy.INSTANCE)
            .disableRedirectHandling()
            .disableAutomaticRetries()
            .disableCookieManagement()
            .addInterceptorLast((HttpResponse reply, HttpContext context) -> bound(reply))
            .build());
  }

  private void bound(HttpResponse reply) throws IOException {
    HttpEntity entity = reply.getEntity();
    if (entity == null) {
      return;
    }
    long limit = reply.getStatusLine().getStatusCode() == 200 ? maxReplyBytes : Documents.MAX_BYTES;
    InputStream bounded =
        new ProxyInputStream(entity.getContent()) {
          private long total;

          @Override
          protected void afterRead(int count) throws ImageException {
            total += count;
            if (total > limit) {
              throw new ImageException(
                  "the registry sent more than the "
                      + limit
                      + " bytes that were due. Use another registry");
            }
          }

          /** Closing would read an endless reply to its end. Jib aborts the request instead. */
          @Override
          public void close() {}
        };
    if (lastDocument != null) {
      lastDocument.reset();
      bounded = new TeeInputStream(bounded, lastDocument);
    }
    reply.setEntity(new InputStreamEntity(bounded, entity.getContentLength()));
  }

  private final class Sockets implements ConnectionSocketFactory {
    @Override
    public Socket createSocket(HttpContext context) {
      return new Socket(Proxy.NO_PROXY);
    }

    @Override
    public Socket connectSocket(
        int timeout,
        Socket unused,
        HttpHost host,
        InetSocketAddress remote,
        @Nullable InetSocketAddress local,
        HttpContext context)
        throws IOException {
      unused.close();
      boolean isPlain = host.getSchemeName().equals("http");
      if (isPlain && !isLoopback(host.getHostName())) {
        throw new ImageException(
            "the registry leads to %s without TLS. Have it use https"
                .formatted(ImageException.quote(host.toURI())));
      }
      Socket socket = connector.connect(host.getHostName(), remote.getPort());
      try {
        return isPlain
            ? socket
            : tls.createLayeredSocket(socket, host.getHostName(), remote.getPort(), context);
      } catch (IOException e) {
        socket.close();
        throw e;
      }
    }
  }
}
