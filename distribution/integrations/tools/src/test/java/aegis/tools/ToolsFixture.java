package aegis.tools;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import aegis.host.config.ConfigException;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A folder with a config, whose tools run on the real process rung. */
abstract class ToolsFixture {
  static final String SERVER =
      "  server: {mcp: [sh, server.sh], read: [server.sh, words], write: [out]%s}\n";

  @TempDir Path folder;
  private final List<ConfiguredTools> opened = new ArrayList<>();

  @BeforeEach
  void makeFiles() throws IOException {
    try (InputStream server = ToolsFixture.class.getResourceAsStream("/server.sh")) {
      Files.copy(server, folder.resolve("server.sh"));
    }
    Files.createDirectory(folder.resolve("out"));
    write("words", "Counts");
    write("private", "private");
  }

  @AfterEach
  void closeTools() {
    opened.forEach(ConfiguredTools::close);
  }

  Path write(String name, String text) throws IOException {
    return Files.writeString(folder.resolve(name), text);
  }

  boolean exists(String name) {
    return Files.exists(folder.resolve(name));
  }

  ConfiguredTools.Builder builder(String tools) throws IOException {
    return ConfiguredTools.builder(write("aegis.yaml", "tools:\n" + tools))
        .host(host -> host.state(folder.resolve("state")).maxWarm(0));
  }

  ConfiguredTools open(String tools) throws IOException {
    return open(builder(tools));
  }

  ConfiguredTools open(ConfiguredTools.Builder builder) {
    try {
      opened.add(builder.open());
    } catch (ConfigException e) {
      assumeTrue(
          System.getenv("AEGIS_REQUIRE_LIVE") != null || !e.getMessage().contains("is not usable"),
          e.getMessage());
      throw e;
    }
    return opened.get(opened.size() - 1);
  }

  static String input(String text) {
    return JsonNodeFactory.instance.objectNode().put("input", text).toString();
  }

  static List<String> names(ToolSet tools) {
    return tools.list().stream().map(ToolDescription::name).toList();
  }

  static void eventually(BooleanSupplier condition) throws InterruptedException {
    Instant end = Instant.now().plusSeconds(60);
    while (!condition.getAsBoolean()) {
      assertThat(Instant.now()).isBefore(end);
      Thread.sleep(10);
    }
  }

  /** Tells whether some process of this JVM's has this word among its arguments. */
  static boolean runs(String word) {
    return ProcessHandle.current()
        .descendants()
        .anyMatch(
            process -> List.of(process.info().arguments().orElse(new String[0])).contains(word));
  }
}
