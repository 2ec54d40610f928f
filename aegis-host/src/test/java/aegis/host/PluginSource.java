package aegis.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** The source of a plugin whose rung starts no process, and answers each call with a fixed text. */
final class PluginSource {
  private static final String RUNG =
      """
      package %1$s;

      import aegis.spi.*;
      import java.io.*;

      public class Canned implements Rung, Sandbox, Running {
        static Object answer() throws Exception { return %3$s; }
        static void hang() { while (true) java.util.concurrent.locks.LockSupport.park(); }
        static boolean sees(String name) {
          try { return Class.forName(name) != null; } catch (ClassNotFoundException e) { return false; }
        }

        private String text;

        public RungDescriptor descriptor() {
          %4$s
          return RungDescriptor.builder("%2$s", "none").features(Feature.SYSTEM_PROGRAMS).build();
        }
        public Probe probe(RungContext context) { %5$s return Probe.usable(); }
        public Sandbox prepare(SandboxSpec spec, RungContext context) throws RungException {
          try { text = "" + answer(); } catch (Exception e) { throw new RungException("" + e, ""); }
          return this;
        }
        public Running start(Launch launch) { return this; }
        public void kill() {}
        public void shutdown() { %6$s }
        public OutputStream stdin() { return OutputStream.nullOutputStream(); }
        public InputStream stdout() { return new ByteArrayInputStream(text.getBytes()); }
        public InputStream stderr() { return InputStream.nullInputStream(); }
        public Exit await() { return Exit.withCode(0); }
      }
      """;

  private final String id;
  String rung;
  String answer;
  String inDescriptor = "";
  String inProbe = "";
  String inShutdown = "";
  String requires = "";
  List<Path> libraries = List.of();

  /** The id is also the name of the module, the package and the rung, and is the answer. */
  PluginSource(String id) {
    this.id = id;
    rung = id;
    answer = "\"" + id + "\"";
  }

  static TestJar plugin(Path scratch, String id) {
    return new TestJar(scratch)
        .attribute("Plugin-Id", id)
        .attribute("Plugin-Version", "1.0.0")
        .attribute("Plugin-Requires", ">=" + Aegis.version());
  }

  TestJar compile(Path scratch, boolean modular) throws IOException {
    String source = RUNG.formatted(id, rung, answer, inDescriptor, inProbe, inShutdown);
    TestJar jar = plugin(scratch, id);
    if (modular) {
      String module =
          "module %s { requires aegis.api; %s provides aegis.spi.Rung with %s.Canned; }";
      return jar.compiling(libraries, source, module.formatted(id, requires, id));
    }
    return jar.compiling(libraries, source)
        .entry("META-INF/services/aegis.spi.Rung", (id + ".Canned").getBytes(UTF_8));
  }
}
