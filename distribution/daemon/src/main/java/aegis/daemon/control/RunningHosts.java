package aegis.daemon.control;

import aegis.host.config.ConfigException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * Sends one request to every running host of a state folder at once, so that none holds up another.
 */
public final class RunningHosts {
  /** Keeps every digit of a number, since the operator is shown a call's exact arguments. */
  private static final ObjectMapper JSON =
      JsonMapper.builder()
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
          .build();

  private final List<ObjectNode> answers = new CopyOnWriteArrayList<>();
  private final List<String> failures = new CopyOnWriteArrayList<>();

  private RunningHosts() {}

  /** Asks each host that knows the request, and waits for all of them. */
  public static RunningHosts ask(Path privateFolder, ObjectNode request)
      throws IOException, InterruptedException {
    RunningHosts hosts = new RunningHosts();
    List<Thread> threads = new ArrayList<>();
    try (DirectoryStream<Path> sockets = SocketPaths.all(privateFolder)) {
      sockets.forEach(
          socket -> threads.add(ControlServer.start(() -> hosts.askOne(socket, request))));
    }
    for (Thread thread : threads) {
      thread.join();
    }
    return hosts;
  }

  private void askOne(Path socket, ObjectNode request) {
    try (ControlClient client = ControlClient.connect(socket).orElse(null)) {
      if (client == null
          || !client.requireSameVersion().answers(request.path("request").asText())) {
        return;
      }
      ObjectNode answer = ControlFrame.object().put("pid", client.pid());
      JsonNode result =
          client.call(
              request,
              frame -> {
                JsonNode entry = JSON.readTree(frame.payload());
                JsonNode item = entry.path("item");
                answer
                    .withArrayProperty(entry.path("list").asText())
                    .add(
                        item instanceof ObjectNode object ? object.put("pid", client.pid()) : item);
              });
      result.forEachEntry(answer::set);
      answers.add(answer);
    } catch (IOException | ConfigException e) {
      failures.add(String.valueOf(e.getMessage()));
    }
  }

  /** Returns the items of one list from all hosts. An object has its host's {@code pid}. */
  public List<JsonNode> items(String list) {
    return answers.stream()
        .sorted(Comparator.comparingLong(answer -> answer.path("pid").asLong()))
        .flatMap(answer -> answer.path(list).valueStream())
        .toList();
  }

  /** Tells whether any host has found what the request names. */
  public boolean found() {
    return answers.stream().anyMatch(answer -> answer.path("found").asBoolean());
  }

  public boolean isEmpty() {
    return answers.isEmpty() && failures.isEmpty();
  }

  /** Returns why each host that failed did. */
  public List<String> failures() {
    return List.copyOf(failures);
  }
}
