package aegis.workspace.store;

import static aegis.workspace.files.StoredFiles.putTexts;
import static aegis.workspace.files.StoredFiles.texts;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import aegis.api.Limit;
import aegis.api.Limits;
import aegis.host.ToolReport;
import aegis.host.config.ConfigException;
import aegis.host.config.Secret;
import aegis.host.config.Tool;
import aegis.spi.FileGrant;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Stream;

/**
 * A workspace's grants as JSON, so that any process can start it again. All that came from the
 * creator's environment is written out, except the values of secrets.
 */
public final class StoredTool {
  private static final Limits ALL_SET =
      Limits.unset()
          .withTime(Duration.ofSeconds(1))
          .withMemory(1L << 30)
          .withOutput(1)
          .withProcesses(1)
          .withCpus(1);

  private StoredTool() {}

  static ObjectNode write(ToolReport report) {
    Tool tool = report.tool();
    ObjectNode json = JsonNodeFactory.instance.objectNode().put("name", tool.name());
    json.put("cwd", tool.cwd().toString()).put("allow-trace", tool.allowsTrace());
    tool.home().ifPresent(home -> json.put("home", home.toString()));
    // By digest, so that a later pull does not change what lies beneath the workspace's files.
    String digest = report.image().map(image -> "@" + image.digest()).orElse("");
    tool.image().ifPresent(name -> json.put("image", name.contains("@") ? name : name + digest));
    report.image().ifPresent(image -> json.put("stored-image", image.digest()));
    putTexts(json, "rung", tool.rungs());
    putTexts(json, "require", tool.required());
    putTexts(json, "read", tool.readable());
    putTexts(json, "write", tool.writable());
    putTexts(
        json, "hide", Stream.concat(tool.hidden().stream(), grantedTokenFiles(report)).toList());
    putTexts(json, "stage", tool.workspace().staged());
    putTexts(json, "publish", tool.workspace().published());
    putTexts(json, "network", tool.network());
    putTexts(json, "secrecy", tool.label().secrecy());
    putTexts(json, "taints", tool.label().taints());
    putTexts(json, "cleared", tool.cleared());
    putTexts(json, "refuse-taints", tool.refusedTaints());
    // The creator's host also keeps its config and its own installation read-only.
    putTexts(
        json,
        "read-if-present",
        report.files().stream()
            .filter(file -> !file.isSystem() && !file.isWritable())
            .map(FileGrant::path)
            .toList());
    ObjectNode variables = json.putObject("env").put("PATH", report.searchPath());
    tool.variables().forEach(variables::put);
    tool.hostVariables().forEach((name, source) -> variables.put(name, System.getenv(source)));
    ObjectNode options = json.putObject("options");
    tool.options().forEach((rung, values) -> values.forEach(options.putObject(rung)::put));
    ObjectNode secrets = json.putObject("secrets");
    tool.secrets().forEach(secret -> writeSecret(secret, tool, secrets.putObject(secret.name())));
    writeLimits(tool, json.putObject("limits"));
    return json;
  }

  /** The host hides these for a config's tool, which the stored one no longer is. */
  private static Stream<Path> grantedTokenFiles(ToolReport report) {
    List<Path> granted =
        Stream.concat(
                report.files().stream()
                    .filter(file -> !file.isSystem())
                    .map(file -> Path.of(file.path())),
                report.tool().workspace().staged().stream())
            .toList();
    return report.tool().gateway().tokenFiles().stream()
        .flatMap(StoredTool::realPath)
        .filter(file -> granted.stream().anyMatch(file::startsWith));
  }

  private static Stream<Path> realPath(Path file) {
    try {
      return Stream.of(file.toRealPath());
    } catch (IOException absent) {
      return Stream.empty();
    }
  }

  private static void writeSecret(Secret secret, Tool tool, ObjectNode json) {
    secret.variable().ifPresent(name -> json.put("from-env", name));
    secret
        .file()
        .ifPresent(file -> json.put("from-file", tool.directory().resolve(file).toString()));
    secret.requests().ifPresent(count -> json.put("requests", count));
    putTexts(json, "hosts", secret.hosts());
    putTexts(json, "methods", secret.methods());
    putTexts(json, "paths", secret.paths());
  }

  private static void writeLimits(Tool tool, ObjectNode json) {
    Limits limits = tool.limits();
    Limit.all().stream()
        .filter(limit -> !limits.or(ALL_SET).bounds(limit))
        .forEach(lifted -> json.put(lifted.name(), "none"));
    limits.time().ifPresent(time -> json.put(Limit.TIME.name(), time.toMillis() + "ms"));
    limits.memory().ifPresent(bytes -> json.put(Limit.MEMORY.name(), bytes));
    limits.output().ifPresent(bytes -> json.put(Limit.OUTPUT.name(), bytes));
    limits.processes().ifPresent(count -> json.put(Limit.PROCESSES.name(), count));
    limits.cpus().ifPresent(cores -> json.put(Limit.CPUS.name(), Math.round(cores * 1000) + "m"));
    OptionalLong disk = tool.workspace().disk();
    json.put("disk", disk.isPresent() ? Long.toString(disk.getAsLong()) : "none");
    json.put("idle", tool.workspace().idle().map(time -> time.toMillis() + "ms").orElse("none"));
  }

  /** Throws {@link ConfigException} if a value is malformed. */
  public static Tool read(JsonNode json) {
    Tool.Builder tool = Tool.builder(json.path("name").asText()).workspace();
    tool.directory(Path.of(json.path("cwd").asText()))
        .rung(texts(json.path("rung")).toArray(String[]::new));
    if (json.path("allow-trace").asBoolean()) {
      tool.allowTrace();
    }
    if (json.has("home")) {
      tool.home(Path.of(json.path("home").asText()));
    }
    if (json.has("image")) {
      tool.image(json.path("image").asText());
    }
    texts(json.path("require")).forEach(tool::require);
    paths(json, "read").forEach(tool::read);
    paths(json, "read-if-present")
        .filter(path -> Files.exists(path, NOFOLLOW_LINKS) && !Files.isSymbolicLink(path))
        .forEach(tool::read);
    paths(json, "write").forEach(tool::write);
    paths(json, "hide").forEach(tool::hide);
    paths(json, "stage").forEach(tool::stage);
    texts(json.path("publish")).forEach(tool::publish);
    texts(json.path("network")).forEach(tool::network);
    texts(json.path("secrecy")).forEach(tool::secrecy);
    texts(json.path("taints")).forEach(tool::taint);
    texts(json.path("cleared")).forEach(tool::cleared);
    texts(json.path("refuse-taints")).forEach(tool::refuseTaint);
    json.path("env").forEachEntry((name, value) -> tool.env(name, value.asText()));
    json.path("options")
        .forEachEntry(
            (rung, values) ->
                values.forEachEntry((key, value) -> tool.option(rung, key, value.asText())));
    json.path("secrets").forEachEntry((name, secret) -> tool.secret(readSecret(name, secret)));
    JsonNode limits = json.path("limits");
    Limit.all().stream()
        .filter(limit -> limits.has(limit.name()))
        .forEach(limit -> tool.limit(limit, limits.path(limit.name()).asText()));
    return tool.disk(limits.path("disk").asText()).idle(limits.path("idle").asText()).build();
  }

  private static Secret readSecret(String name, JsonNode json) {
    Secret secret =
        json.has("from-env")
            ? Secret.fromEnv(name, json.path("from-env").asText())
            : Secret.fromFile(name, Path.of(json.path("from-file").asText()));
    for (String host : texts(json.path("hosts"))) {
      secret = secret.withHost(host);
    }
    for (String method : texts(json.path("methods"))) {
      secret = secret.withMethod(method);
    }
    for (String path : texts(json.path("paths"))) {
      secret = secret.withPath(path);
    }
    return json.has("requests") ? secret.withRequests(json.path("requests").asLong()) : secret;
  }

  private static Stream<Path> paths(JsonNode json, String key) {
    return texts(json.path(key)).stream().map(Path::of);
  }
}
