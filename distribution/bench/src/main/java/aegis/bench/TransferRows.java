package aegis.bench;

import aegis.api.Capability;
import aegis.api.Request;
import aegis.api.Session;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;

/** The rows that move a gibibyte. */
final class TransferRows {
  private static final long SIZE = 1L << 30;
  private static final int CHUNK = 64 << 10;
  private static final int PAUSE_MILLIS = 50;

  private TransferRows() {}

  static List<BenchmarkResult> gibibyte(BenchmarkContext context, RatioTarget target)
      throws IOException, InterruptedException {
    Capability cat = new BenchmarkTool(context, "process", Job.STREAM, 0).capability();
    Contender ours =
        new Contender(
            "process",
            () -> {
              try (Session session = cat.open(Request.empty())) {
                pump(session.stdin(), session.stdout());
                session.await();
              }
            });
    Contender peer =
        new Contender(
            "ProcessBuilder",
            () -> {
              Process process = context.program(Job.STREAM.command).start();
              pump(process.getOutputStream(), process.getInputStream());
              process.waitFor();
            });
    return context.compare(ours, peer, target, PAUSE_MILLIS);
  }

  private static void pump(OutputStream stdin, InputStream stdout)
      throws IOException, InterruptedException {
    ParallelRunner.runAll(List.of(() -> fill(stdin), () -> drain(stdout)));
  }

  private static void fill(OutputStream out) throws IOException {
    byte[] chunk = new byte[CHUNK];
    try (out) {
      for (long sent = 0; sent < SIZE; sent += CHUNK) {
        out.write(chunk);
      }
    }
  }

  private static void drain(InputStream in) throws IOException {
    byte[] chunk = new byte[CHUNK];
    long total = 0;
    for (int count; (count = in.read(chunk)) >= 0; ) {
      total += count;
    }
    if (total != SIZE) {
      throw new IOException("cat gave back " + total + " bytes of " + SIZE);
    }
  }

  static List<BenchmarkResult> download(BenchmarkContext context, RatioTarget target)
      throws IOException, InterruptedException {
    HttpServer server =
        HttpServer.create(
            new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0), 0);
    server.createContext("/", TransferRows::answer);
    server.start();
    context.onClose(() -> server.stop(0));
    String endpoint = "127.0.0.1:" + server.getAddress().getPort();
    Job job =
        Job.printing(
            "curl",
            Long.toString(SIZE),
            PeerLaunchers.find("curl", "curl"),
            "-qsS",
            "--noproxy",
            "*",
            "-o",
            "/dev/null",
            "-w",
            "%{size_download}",
            "http://" + endpoint);
    return context.compare(
        new BenchmarkTool(context, "process", job, 0).grant("network", endpoint).calls("process"),
        PeerLaunchers.launching("curl directly", context, job, job.command),
        target,
        PAUSE_MILLIS);
  }

  private static void answer(HttpExchange exchange) throws IOException {
    exchange.sendResponseHeaders(200, SIZE);
    fill(exchange.getResponseBody());
  }
}
