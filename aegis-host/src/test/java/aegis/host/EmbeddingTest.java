package aegis.host;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Runs an application of its own in a child JVM, since the tests' JVM has only a class path. */
class EmbeddingTest extends HostFixture {
  private static final String MODULE = "module app { requires aegis.host; }";
  private static final String MAIN =
      """
      package app;

      import aegis.api.*;
      import aegis.host.*;
      import aegis.host.config.*;
      import java.nio.file.Path;

      public class Main {
        public static void main(String[] args) throws Exception {
          try (Aegis aegis = Aegis.builder().build()) {
            aegis.rejectedJars().values().forEach(System.out::println);
            Capability last = null;
            for (Tool tool : Config.read(Path.of("aegis.yaml")).tools()) {
              last = aegis.grant(tool).capability();
              System.out.println(last.invoke(Request.empty().withArgument("n", "1")).stdoutText());
            }
            Class<?> minted = last.getClass();
            attempt("link", () -> Class.forName("app.Forger").getMethod("forge").invoke(null));
            attempt("construct", () -> minted.getConstructors()[0].newInstance("forged", null));
            attempt("open", () -> { minted.getDeclaredField("backing").setAccessible(true); return ""; });
            attempt("proxy", () -> java.lang.reflect.Proxy.newProxyInstance(
                Main.class.getClassLoader(), new Class<?>[] {Capability.class}, (p, m, a) -> null));
          }
        }

        static void attempt(String way, java.util.concurrent.Callable<Object> forgery) {
          try {
            forgery.call();
            System.out.println(way + " succeeded");
          } catch (Exception e) {
            System.out.println(way + " " + (e.getCause() == null ? e : e.getCause()).getClass().getSimpleName());
          }
        }
      }
      """;
  private static final String FORGER =
      """
      package app;

      public class Forger {
        public static Object forge() { return new aegis.api.mint.MintedCapability("forged", null); }
      }
      """;

  private static final Path HOST = TestJar.locationOf(Aegis.class);
  private static final List<Path> RUNTIME =
      Stream.concat(
              Stream.of(TestJar.API, HOST),
              Stream.of(System.getProperty("java.class.path").split(":"))
                  .map(Path::of)
                  .filter(
                      jar ->
                          String.valueOf(jar.getFileName())
                              .matches(
                                  "(guava|failureaccess|jackson|pf4j|java-semver|slf4j|snakeyaml|json-schema).*")))
          .toList();

  private List<String> run(String pathOption, String... launch) throws Exception {
    PluginTest.jacksonUser(scratch, true).writeTo(scratch.resolve("plugins/jackson.jar"));
    new PluginSource("plain").compile(scratch, false).writeTo(scratch.resolve("plugins/plain.jar"));
    file(
        "aegis.yaml",
        """
        x-base: &base {command: [echo, "{n}"], parameters: {n: {type: integer}}}
        tools:
          a: {<<: *base, rung: jackson}
          b: {<<: *base, rung: plain}
        """);
    // The forger is compiled on the class path, where the compiler lets it through.
    Path app =
        new TestJar(scratch)
            .compiling(RUNTIME, MODULE, MAIN)
            .compiling(List.of(), FORGER)
            .writeTo(scratch.resolve("app.jar"));
    List<String> command = new ArrayList<>();
    command.add(System.getProperty("java.home") + "/bin/java");
    command.addAll(
        List.of("-XX:TieredStopAtLevel=1", pathOption, app + ":" + TestJar.joined(RUNTIME)));
    command.addAll(List.of(launch));
    Path errors = scratch.resolve("stderr");
    ProcessBuilder child =
        new ProcessBuilder(command).directory(work.toFile()).redirectError(errors.toFile());
    child.environment().put("AEGIS_PLUGINS", scratch + "/plugins");
    child.environment().put("AEGIS_STATE", scratch + "/state");
    Process process = child.start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(Files.readString(errors)).isZero();
    return output.lines().toList();
  }

  @Test
  void onTheModulePathPluginsWorkAndNoForgeryDoes() throws Exception {
    assertThat(run("-p", "--add-modules", "ALL-DEFAULT", "-m", "app/app.Main"))
        .containsExactly(
            "JSON true",
            "plain",
            "link IllegalAccessError",
            "construct IllegalAccessException",
            "open InaccessibleObjectException",
            "proxy IllegalArgumentException");
  }

  @Test
  void onTheClassPathPluginsWorkAndOnlySealingHolds() throws Exception {
    assertThat(run("-cp", "app.Main"))
        .containsExactly(
            "JSON true",
            "plain",
            "link succeeded",
            "construct succeeded",
            "open succeeded",
            "proxy IllegalArgumentException");
  }

  @Test
  void aForgeryDoesNotCompile() {
    String own = "package app; abstract class Own implements aegis.api.Capability {}";

    assertThatThrownBy(() -> new TestJar(scratch).compiling(List.of(), own))
        .hasMessageContaining("sealed");
    assertThatThrownBy(() -> new TestJar(scratch).compiling(RUNTIME, MODULE, FORGER))
        .hasMessageContaining("package aegis.api.mint is not visible");
  }

  @Test
  void theHostExportsOnlyTheOperatorsPackagesAndOpensNone() {
    ModuleDescriptor module = ModuleFinder.of(HOST).find("aegis.host").orElseThrow().descriptor();

    assertThat(module.exports())
        .extracting(Object::toString)
        .containsExactlyInAnyOrder("aegis.host", "aegis.host.config");
    assertThat(module.opens()).isEmpty();
    assertThat(module.isOpen()).isFalse();
  }
}
