package aegis.secrets;

import static java.util.Objects.requireNonNull;

import aegis.spi.Connection;
import aegis.spi.secrets.SecretInterceptor;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpStatusClass;
import io.netty.handler.codec.http.LastHttpContent;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.Socket;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSocket;
import org.jspecify.annotations.Nullable;

/** One connection to a secret's host. One thread carries its requests, and another the replies. */
final class InterceptedConnection {
  private static final int TLS_HANDSHAKE = 0x16;

  private record Peers(HttpPeer tool, HttpPeer server) {}

  private interface Work {
    void run() throws IOException, InterruptedException;
  }

  private final SandboxInterceptor sandbox;
  private final SecretInterceptor.ConnectionPolicy policy;
  private final ToolConnection toolEnd;
  private final StreamSocket wire;
  private final PendingReplies turns = new PendingReplies();

  /** Completes with nothing if the server could not be trusted, or is spoken to in HTTP/2. */
  private final CompletableFuture<Optional<Peers>> peers = new CompletableFuture<>();

  private volatile boolean spoken;
  private volatile @Nullable Http2Relay http2;

  /**
   * Set while a request to open a WebSocket is unanswered. It completes with whether one opened.
   */
  private volatile @Nullable CompletableFuture<Boolean> upgrade;

  InterceptedConnection(
      SandboxInterceptor sandbox, Connection server, SecretInterceptor.ConnectionPolicy policy)
      throws IOException {
    this.sandbox = sandbox;
    this.policy = policy;
    toolEnd = new ToolConnection(server);
    wire = new StreamSocket(server.input(), server.output());
  }

  Connection start() {
    spawn(this::carryRequests);
    spawn(this::carryReplies);
    return toolEnd;
  }

  private void spawn(Work work) {
    Thread thread =
        new Thread(
            () -> {
              try {
                work.run();
              } catch (IOException
                  | InterruptedException
                  | RuntimeException
                  | LinkageError broken) {
                // It is not logged, since Netty's messages quote what it was given.
                toolEnd.close();
                turns.end();
              }
            },
            "aegis-secrets");
    thread.setDaemon(true);
    thread.start();
  }

  private void carryRequests() throws IOException, InterruptedException {
    HttpPeer tool;
    HttpDenial denial;
    try {
      int first = toolEnd.socket().peek();
      // A request starts with a letter. Other protocols would wait for a reply, and not end a line.
      if (first >= 0
          && first != TLS_HANDSHAKE
          && !Character.isLetter(first)
          && !Character.isWhitespace(first)) {
        HttpDenial notHttp = RequestRewriter.notHttp();
        policy.refused(notHttp.reason(), notHttp.fix());
        throw new ProtocolException("the tool does not speak HTTP");
      }
      Socket socket = first == TLS_HANDSHAKE ? greet() : toolEnd.socket();
      if (socket instanceof SSLSocket tls
          ? "h2".equals(tls.getApplicationProtocol())
          : toolEnd.socket().startsWith(Http2Peer.PREFACE)) {
        carryHttp2(socket, first == TLS_HANDSHAKE);
        return;
      }
      tool = HttpPeer.tool(socket);
      denial = forward(tool, first == TLS_HANDSHAKE).orElse(null);
    } finally {
      peers.complete(Optional.empty());
    }
    if (denial != null) {
      policy.refused(denial.reason(), denial.fix());
      if (turns.takeLast()) {
        tool.write(denial.reply());
        tool.endOutput();
      }
    }
    tool.skipRest();
  }

  private void carryHttp2(Socket socket, boolean encrypted)
      throws IOException, InterruptedException {
    Http2Peer tool = new Http2Peer(socket);
    Http2Relay relay;
    try {
      if (!tool.readPreface()) {
        throw RequestRewriter.notHttp();
      }
      Socket server = connect(encrypted, "h2");
      if (server instanceof SSLSocket tls && !"h2".equals(tls.getApplicationProtocol())) {
        throw new HttpDenial(502, "the server does not speak HTTP/2", "Have the tool use HTTP/1.1");
      }
      relay = new Http2Relay(tool, new Http2Peer(server), policy, sandbox.encodings(), encrypted);
    } catch (HttpDenial denial) {
      policy.refused(denial.reason(), denial.fix());
      throw new IOException(denial.reason(), denial);
    }
    http2 = relay;
    peers.complete(Optional.empty());
    relay.carryRequests();
  }

  private Socket greet() throws IOException {
    try {
      return sandbox.authority().secure(toolEnd.socket(), policy.names());
    } catch (SSLException e) {
      policy.refused(
          "the tool broke off TLS with the host, which stands in for a secret's server",
          "Make it trust the file that its SSL_CERT_FILE names, and speak HTTP/1.1 or HTTP/2");
      throw e;
    }
  }

  /** Passes requests on until the tool or the server has finished, or one is denied. */
  private Optional<HttpDenial> forward(HttpPeer tool, boolean encrypted)
      throws IOException, InterruptedException {
    RequestRewriter rules = new RequestRewriter(policy, encrypted);
    HttpPeer server = null;
    CompletableFuture<Boolean> opening = null;
    for (HttpObject part = tool.read(); part != null; part = tool.read()) {
      if (part instanceof HttpRequest request) {
        if (!turns.awaitRoom()) {
          return Optional.empty();
        }
        try {
          Set<String> used = rules.apply(request);
          server = server == null ? reach(tool, encrypted) : server;
          rules.charge(used);
        } catch (HttpDenial denial) {
          return Optional.of(denial);
        }
        opening = RequestRewriter.opensWebSocket(request) ? new CompletableFuture<>() : null;
        if (opening != null && !turns.awaitAllAnswered()) {
          return Optional.empty();
        }
        upgrade = opening;
        turns.asked();
      } else if (part.decoderResult().isFailure()) {
        throw new ProtocolException("a malformed body");
      }
      try {
        requireNonNull(server).write(part);
      } catch (IOException hungUp) {
        // A server may answer before it has read all, and that answer is still due.
        return Optional.empty();
      }
      if (opening != null && part instanceof LastHttpContent) {
        if (!turns.awaitAllAnswered()) {
          return Optional.empty();
        }
        if (opening.getNow(false)) {
          // Secrets go only in headers, so the tool's frames need no look.
          tool.rawInput().transferTo(server.rawOutput());
          break;
        }
      }
    }
    if (server == null) {
      tool.endOutput();
    } else {
      server.endOutput();
    }
    return Optional.empty();
  }

  private HttpPeer reach(HttpPeer tool, boolean encrypted) throws IOException, HttpDenial {
    HttpPeer server = HttpPeer.server(connect(encrypted, "http/1.1"));
    peers.complete(Optional.of(new Peers(tool, server)));
    return server;
  }

  private Socket connect(boolean encrypted, String protocol) throws IOException, HttpDenial {
    spoken = true;
    try {
      return encrypted ? sandbox.roots().secure(wire, policy.target(), protocol) : wire;
    } catch (SSLException e) {
      throw new HttpDenial(
          502,
          "the server did not prove by TLS that it is that host",
          "If its authority is private, name that in SSL_CERT_FILE where Aegis starts (%s)"
              .formatted(String.valueOf(e.getMessage()).replaceAll("[^ -~]", "?")));
    }
  }

  private void carryReplies() throws IOException {
    int first = wire.peek();
    // Without TLS, a server of HTTP/2 may send its settings first. They start with a zero.
    boolean spokeFirst = !spoken;
    if (spokeFirst && first != 0) {
      if (first >= 0) {
        // Its client would wait for a greeting that is never passed on.
        HttpDenial denial = RequestRewriter.notHttp();
        policy.refused(denial.reason(), denial.fix());
      }
      throw new ProtocolException("the server spoke, or hung up, before it was asked");
    }
    Optional<Peers> both = peers.join();
    Http2Relay frames = http2;
    if (frames != null) {
      frames.carryReplies();
    } else if (spokeFirst) {
      throw new ProtocolException("the server spoke before it was asked");
    } else if (both.isPresent()) {
      relay(both.get().server(), both.get().tool());
    }
  }

  private void relay(HttpPeer source, HttpPeer tool) throws IOException {
    ReplyDecompressor server = new ReplyDecompressor(source);
    ReplyMasker rules = new ReplyMasker(sandbox.encodings());
    boolean inReply = false;
    boolean interim = false;
    for (HttpObject part = next(server); part != null; part = next(server)) {
      if (part instanceof HttpResponse head) {
        if (!turns.isReplyDue()) {
          break;
        }
        interim = head.status().codeClass() == HttpStatusClass.INFORMATIONAL;
        inReply = true;
        try {
          CompletableFuture<Boolean> opening = upgrade;
          tool.write(rules.head(head, opening != null));
          if (opening != null
              && head.status().code() == HttpResponseStatus.SWITCHING_PROTOCOLS.code()) {
            opening.complete(true);
            turns.answered();
            new WebSocketMasker(source.rawInput(), tool.rawOutput(), sandbox.encodings()).run();
            inReply = false;
            break;
          }
        } catch (HttpDenial denial) {
          policy.refused(denial.reason(), denial.fix());
          tool.write(denial.reply());
          inReply = false;
          break;
        }
      } else if (part.decoderResult().isFailure()) {
        break;
      }
      if (part instanceof HttpContent content) {
        tool.write(rules.content(content));
        inReply = !(content instanceof LastHttpContent);
        if (!inReply && !interim) {
          turns.answered();
        }
      }
    }
    if (inReply) {
      throw new ProtocolException("the reply was cut short");
    }
    if (turns.end()) {
      tool.endOutput();
    }
  }

  /**
   * A reset is passed on only in the middle of a reply. After a complete reply it could overtake
   * the reply's end.
   */
  private static @Nullable HttpObject next(ReplyDecompressor server) {
    try {
      return server.read();
    } catch (IOException reset) {
      return null;
    }
  }
}
