package aegis.bench;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** The rows with many users, each of whom holds a session and its stream of notifications open. */
final class UserRows {
  private static final int MANY = 200;
  private static final int FEW = 20;
  private static final double MIB = 1 << 20;

  /**
   * With a young generation of fixed size, resident memory shows what is kept and not what was
   * used.
   */
  private static final String SMALL_HEAP = "-Xms32m -Xmn16m";

  private final Process gateway;
  private final List<HttpSessionRows> clients = new ArrayList<>();
  private final List<String> sessions = new ArrayList<>();
  private int next;

  private UserRows(BenchmarkContext context, int count) throws IOException {
    Path file = new BenchmarkTool(context, "process", Job.TRUE, 2).write(1);
    ObjectNode config = (ObjectNode) BenchmarkContext.JSON.readTree(file.toFile());
    for (int i = 0; i < count; i++) {
      String name = "user-" + i + "-of-" + count;
      Files.writeString(file.resolveSibling(name), name);
      config.withObject("/users/" + name).put("token-file", name).put("tools", "tool");
    }
    gateway =
        HttpSessionRows.serve(context, Files.writeString(file, config.toString()), SMALL_HEAP);
    URI url = HttpSessionRows.urlOf(gateway);
    for (int i = 0; i < count; i++) {
      HttpSessionRows client = new HttpSessionRows(url, "user-" + i + "-of-" + count);
      String session = client.begin();
      context.onClose(client.listen(session)::disconnect);
      client.call(session);
      clients.add(client);
      sessions.add(session);
    }
  }

  /** The time of a call, as the users take turns. */
  static List<BenchmarkResult> calls(BenchmarkContext context, RatioTarget target)
      throws IOException, InterruptedException {
    UserRows many = new UserRows(context, MANY);
    UserRows few = new UserRows(context, FEW);
    few.catchUp();
    return context.compare(
        new Contender(MANY + " users", many::call),
        new Contender(FEW + " users", few::call),
        target,
        25);
  }

  /** The resident memory that each further user costs, read between calls, beside one MiB. */
  static List<BenchmarkResult> memory(BenchmarkContext context, String row, RatioTarget target)
      throws IOException {
    UserRows many = new UserRows(context, MANY);
    UserRows few = new UserRows(context, FEW);
    few.catchUp();
    List<Double> readings = new ArrayList<>();
    while (readings.size() < context.samples()) {
      for (int i = 0; i < FEW; i++) {
        many.call();
        few.call();
      }
      readings.add((double) (many.residentBytes() - few.residentBytes()) / (MANY - FEW) / MIB);
    }
    return List.of(
        new BenchmarkResult(
            row,
            "MiB",
            new Samples("an idle user", readings),
            new Samples("1 MiB", Collections.nCopies(readings.size(), 1.0)),
            target));
  }

  /** Makes as many calls as the larger gateway has had, so that both have compiled as much. */
  private void catchUp() throws IOException {
    for (int i = FEW; i < MANY; i++) {
      call();
    }
  }

  private void call() throws IOException {
    next = (next + 1) % clients.size();
    clients.get(next).call(sessions.get(next));
  }

  private long residentBytes() throws IOException {
    return Files.readAllLines(Path.of("/proc", Long.toString(gateway.pid()), "status")).stream()
        .filter(line -> line.startsWith("VmRSS:"))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) << 10)
        .sum();
  }
}
