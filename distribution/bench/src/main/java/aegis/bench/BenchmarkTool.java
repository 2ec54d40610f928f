package aegis.bench;

import aegis.api.Capability;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.host.config.Config;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A tool on a rung, configured as a user would, and called through the API. */
final class BenchmarkTool {
  private static final String NAME = "tool";

  private final BenchmarkContext context;
  private final Job job;
  private final String rung;
  private final ObjectNode config = BenchmarkContext.JSON.createObjectNode();
  private final ObjectNode tool = config.putObject("tools").putObject(NAME);

  /** {@code warm} is the number of sandboxes to keep ready. With 0, each call is cold. */
  BenchmarkTool(BenchmarkContext context, String rung, Job job, int warm) {
    this.context = context;
    this.job = job;
    this.rung = rung;
    job.command.forEach(tool.put("rung", rung).putArray("command")::add);
    tool.put("warm", warm);
  }

  BenchmarkTool option(String key, String value) {
    config.withObject("/rungs/" + rung).put(key, value);
    return this;
  }

  BenchmarkTool image(String reference) {
    tool.put("image", reference);
    return this;
  }

  /** Adds to one of the tool's lists, such as {@code read}. */
  BenchmarkTool grant(String key, String value) {
    tool.withArray(key).add(value);
    return this;
  }

  /** Makes the command an MCP server. */
  BenchmarkTool asServer() {
    tool.set("mcp", tool.remove("command"));
    return this;
  }

  /** Writes the config, with this many copies of the tool in all. */
  Path write(int copies) throws IOException {
    ObjectNode whole = config.deepCopy();
    for (int i = 1; i < copies; i++) {
      whole.withObject("/tools").set(NAME + i, tool);
    }
    return Files.writeString(
        Files.createTempFile(context.folder(), "aegis", ".json"), whole.toString());
  }

  Capability capability() throws IOException {
    return context.grant(Config.read(write(1)).tool(NAME)).capability();
  }

  Contender calls(String name) throws IOException {
    Capability capability = capability();
    Request request = Request.of(job.input);
    return new Contender(name, () -> check(capability.invoke(request)));
  }

  void check(Outcome outcome) throws IOException {
    if (!outcome.succeeded() || !job.isExpectedOutput(outcome.stdout())) {
      throw new IOException(
          rung
              + " gave a wrong answer: "
              + context.host().report(outcome).detail()
              + " "
              + outcome.stderrText());
    }
  }
}
