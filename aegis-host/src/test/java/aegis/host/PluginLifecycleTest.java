package aegis.host;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.api.Capability;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.spi.Probe;
import aegis.spi.Rung;
import aegis.spi.RungContext;
import aegis.spi.RungDescriptor;
import aegis.spi.Sandbox;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PluginLifecycleTest extends HostFixture {
  private static final String HAS_OWN_LOADER =
      "(Thread.currentThread().getContextClassLoader() == Canned.class.getClassLoader())";

  private Path install(PluginSource source, boolean modular) throws IOException {
    return source.compile(scratch, modular).writeTo(folder("../plugins").resolve("own.jar"));
  }

  /** Returns a plugin that writes one byte to a file each time that it is shut down. */
  private PluginSource countingShutdowns(Path file) {
    PluginSource source = new PluginSource("own");
    source.inShutdown =
        "try (var out = new java.io.FileOutputStream(\"%s\", true)) { out.write(%s ? 'y' : 'n'); } catch (java.io.IOException e) {}"
            .formatted(file, HAS_OWN_LOADER);
    return source;
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aPluginsCodeRunsWithItsOwnContextClassLoader(boolean modular) throws IOException {
    PluginSource source = new PluginSource("own");
    source.answer = HAS_OWN_LOADER;
    source.inDescriptor = "if (!" + HAS_OWN_LOADER + ") throw new AssertionError();";
    source.inProbe = source.inDescriptor;
    install(source, modular);
    ClassLoader callers = Thread.currentThread().getContextClassLoader();

    Outcome outcome = grant(tool("true").rung("own")).invoke(Request.empty());

    assertThat(outcome.stdoutText()).isEqualTo("true");
    assertThat(Thread.currentThread().getContextClassLoader()).isSameAs(callers);
  }

  @Test
  void aPluginsWarningsReachTheOperatorOnceAndItsOtherMessagesDoNot() throws IOException {
    PluginSource source = new PluginSource("own");
    source.inProbe =
        """
        context.log(System.Logger.Level.DEBUG, "looking");
        context.log(System.Logger.Level.WARNING, "the engine is old");
        """;
    install(source, true);
    Aegis host = host();

    host.rungs();

    host.close();
    assertThat(notices).containsExactly("rung \"own\": the engine is old");
  }

  @Test
  void aPluginIsShutDownOnceWhenTheHostCloses() throws IOException {
    Path shutdowns = file("shutdowns", "");
    install(countingShutdowns(shutdowns), true);
    Aegis host = host();
    assertThat(shutdowns).isEmptyFile();

    host.close();
    host.close();

    assertThat(shutdowns).hasContent("y");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aPluginWhoseJarGoesLosesItsCapabilitiesAndIsShutDown(boolean modular) throws Exception {
    Path shutdowns = file("shutdowns", "");
    Path jar = install(countingShutdowns(shutdowns), modular);
    Aegis host = host();
    Capability granted = host.grant(tool("true").rung("own").build()).capability();
    assertThat(granted.invoke(Request.empty()).succeeded()).isTrue();
    try (Toolbox toolbox = host.load(file("aegis.yaml", "tools: {a: {command: cat, rung: own}}"))) {
      Files.delete(jar);
      toolbox.refresh();
    }

    assertThat(granted.invoke(Request.empty())).isInstanceOf(Outcome.Severed.class);
    eventually(() -> shutdowns.toFile().length() > 0);
    host.close();
    assertThat(shutdowns).hasContent("y");
  }

  @Test
  void aShutdownThatThrowsIsReported() throws IOException {
    PluginSource source = new PluginSource("own");
    source.inShutdown = "throw new IllegalStateException(\"still busy\");";
    install(source, true);

    host().close();

    assertThat(notices).singleElement().asString().contains("own.jar", "still busy");
  }

  @Test
  void aRungThatTheApplicationGaveIsLeftToIt() {
    AtomicBoolean shutDown = new AtomicBoolean();
    Rung given =
        new Rung() {
          @Override
          public RungDescriptor descriptor() {
            return RungDescriptor.builder("given", "none").build();
          }

          @Override
          public Probe probe(RungContext context) {
            return Probe.usable();
          }

          @Override
          public Sandbox prepare(SandboxSpec spec, RungContext context) {
            throw new UnsupportedOperationException();
          }

          @Override
          public void shutdown() {
            shutDown.set(true);
          }
        };

    host(given).close();

    assertThat(shutDown).isFalse();
  }
}
