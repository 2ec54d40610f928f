package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Distribution;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.ManualPages;
import aegis.e2e.fixture.ShippedExample;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The packaged libraries for Java applications, and their page of the manual. */
class IntegrationsIT {
  private static final String PAGE = "frameworks.md";
  private static final Path MODULE = Distribution.CHECKOUT.resolve("distribution/assembly");

  private static final String PROGRAM =
      """
      import aegis.api.*;
      import aegis.host.config.*;
      import aegis.test.*;
      import aegis.tools.*;
      import java.nio.file.Path;

      class Main {
        public static void main(String[] arguments) {
          %s
        }
      }
      """;

  private static Path jar(String artifact) throws IOException {
    String version = Distribution.VERSION;
    Path jar =
        Distribution.shared()
            .home()
            .resolve(
                Path.of(
                    "repository/dev/aegis", artifact, version, artifact + "-" + version + ".jar"));
    Live.require(Files.exists(jar), "the build was run without -Prelease");
    return jar;
  }

  /** Copies an example, whose dependency on Aegis must be one that the manual shows. */
  static ShippedExample example(String name) throws IOException {
    jar("aegis-spring-boot-starter");
    ShippedExample example = ShippedExample.copyOf(name);
    String pom = Files.readString(example.folder().resolve("pom.xml"));
    assertThat(ManualPages.blocks(PAGE, "xml"))
        .anySatisfy(shown -> assertThat(pom).containsIgnoringWhitespaces(shown));
    return example;
  }

  /** As {@link ApiIT} does, but by javap, which needs none of the frameworks' classes. */
  @ParameterizedTest
  @CsvSource({
    "aegis-tools, aegis.tools",
    "aegis-test, aegis.test",
    "aegis-langchain4j, aegis.langchain4j",
    "aegis-spring-boot-starter, aegis.spring"
  })
  void aLibraryKeepsItsPromisesAndMakesNoneByAccident(String artifact, String name)
      throws IOException {
    List<String> now = surface(jar(artifact));
    Path found = Files.write(MODULE.resolve("target/" + name + ".txt"), now);

    assertThat(Files.readAllLines(MODULE.resolve("src/test/api/" + name + ".txt")))
        .as("lines may only be added; to do that, copy %s over the baseline", found)
        .isNotEmpty()
        .containsExactlyInAnyOrderElementsOf(now);
  }

  private static List<String> surface(Path jar) throws IOException {
    StringWriter text = new StringWriter();
    PrintWriter out = new PrintWriter(text);
    ToolProvider javap = ToolProvider.findFirst("javap").orElseThrow();
    try (JarFile file = new JarFile(jar.toFile())) {
      for (JarEntry entry : Collections.list(file.entries())) {
        if (entry.getName().matches("aegis/.*\\.class")) {
          assertThat(javap.run(out, out, "-protected", "jar:" + jar.toUri() + "!/" + entry))
              .isZero();
        }
      }
    }
    List<String> lines = new ArrayList<>();
    String type = "";
    for (String line : text.toString().lines().toList()) {
      if (line.endsWith("{")) {
        type = line.startsWith("public ") ? line.replaceFirst(".*?(aegis\\S+).*", "$1") : "";
      }
      if (!type.isEmpty() && line.matches(".*[{;]")) {
        lines.add(type + ": " + line.replaceFirst(" ?[{;]$", "").strip());
      }
    }
    return lines.stream().sorted().toList();
  }

  @Test
  void theManualsExamplesRunOnTheModulePathAndPrintWhatTheirCommentsSay() throws IOException {
    UserWorkspace here = UserWorkspace.of(User.leastPrivileged()).require("process").withOwnState();
    here.write("aegis.yaml", ManualPages.blocks(PAGE, "yaml").get(0));
    List<String> examples =
        ManualPages.blocks(PAGE, "java").stream().filter(code -> !code.contains("@")).toList();
    StringBuilder body = new StringBuilder();
    for (String code : examples) {
      body.append(
          code.contains("tools.conversation") || code.contains("tools.workspace")
              ? "try (ConfiguredTools tools = ConfiguredTools.open(Path.of(\"aegis.yaml\"))) {\n"
                  + code
                  + "}"
              : code);
    }
    here.write("Main.java", PROGRAM.formatted(body));
    Path jars = here.mkdir("jars");
    for (String artifact : List.of("aegis-tools", "aegis-test")) {
      Files.copy(jar(artifact), jars.resolve(artifact + ".jar"));
    }

    CommandResult result =
        here.shell(
                """
                javac -J-XX:TieredStopAtLevel=1 -proc:none -p "$JARS" --add-modules $OURS Main.java &&
                  java -XX:TieredStopAtLevel=1 -p "$JARS" --add-modules $OURS,ALL-DEFAULT Main
                """)
            .env("JARS", here.distribution().home() + "/lib:" + jars)
            .env("OURS", "aegis.tools,aegis.test")
            .env("AEGIS_PLUGINS", here.distribution().plugins())
            .succeed();

    assertThat(result.stdout())
        .containsSubsequence(
            Pattern.compile("// prints (.*)")
                .matcher(body)
                .results()
                .map(match -> match.group(1))
                .toList());
  }
}
