package aegis.secrets;

import static java.util.Objects.requireNonNull;

import aegis.spi.Connection;
import aegis.spi.secrets.SecretInterceptor;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpStatusClass;
import io.netty.handler.codec.http.LastHttpContent;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.Socket;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.SSLException;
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

  /** Completes with nothing if the server could not be trusted. */
  private final CompletableFuture<Optional<Peers>> peers = new CompletableFuture<>();

  private volatile boolean spoken;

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
      tool = HttpPeer.tool(first == TLS_HANDSHAKE ? greet() : toolEnd.socket());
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

  private Socket greet() throws IOException {
    try {
      return sandbox.authority().secure(toolEnd.socket(), policy.names());
    } catch (SSLException e) {
      policy.refused(
          "the tool broke off TLS with the host, which stands in for a secret's server",
          "Make it trust the file that its SSL_CERT_FILE names, and speak HTTP/1.1");
      throw e;
    }
  }

  /** Passes requests on until the tool or the server has finished, or one is denied. */
  private Optional<HttpDenial> forward(HttpPeer tool, boolean encrypted)
      throws IOException, InterruptedException {
    RequestRewriter rules = new RequestRewriter(policy, encrypted);
    HttpPeer server = null;
    for (HttpObject part = tool.read(); part != null; part = tool.read()) {
      if (part instanceof HttpRequest request) {
        if (!turns.awaitRoom()) {
          return Optional.empty();
        }
        try {
          Set<String> used = rules.apply(request);
          server = server == null ? reach(tool, encrypted) : server;
          Optional<String> spent = policy.charge(used);
          if (spent.isPresent()) {
            throw new HttpDenial(429, spent.get(), "Raise its requests");
          }
        } catch (HttpDenial denial) {
          return Optional.of(denial);
        }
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
    }
    if (server == null) {
      tool.endOutput();
    } else {
      server.endOutput();
    }
    return Optional.empty();
  }

  private HttpPeer reach(HttpPeer tool, boolean encrypted) throws IOException, HttpDenial {
    spoken = true;
    try {
      HttpPeer server =
          HttpPeer.server(encrypted ? sandbox.roots().secure(wire, policy.target()) : wire);
      peers.complete(Optional.of(new Peers(tool, server)));
      return server;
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
    if (!spoken) {
      if (first >= 0) {
        // Its client would wait for a greeting that is never passed on.
        HttpDenial denial = RequestRewriter.notHttp();
        policy.refused(denial.reason(), denial.fix());
      }
      throw new ProtocolException("the server spoke, or hung up, before it was asked");
    }
    Optional<Peers> both = peers.join();
    if (both.isPresent()) {
      relay(new ReplyDecompressor(both.get().server()), both.get().tool());
    }
  }

  private void relay(ReplyDecompressor server, HttpPeer tool) throws IOException {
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
          tool.write(rules.head(head));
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
