package aegis.conformance.cases;

import static aegis.conformance.harness.ProbeStep.step;
import static aegis.conformance.harness.ViolationException.require;
import static aegis.spi.Feature.CPU_LIMIT;
import static aegis.spi.Feature.FILE_GRANTS;
import static aegis.spi.Feature.IMAGES;
import static aegis.spi.Feature.MEMORY_LIMIT;
import static aegis.spi.Feature.NESTED_GRANTS;
import static aegis.spi.Feature.PROCESS_LIMIT;
import static aegis.spi.Feature.SESSIONS;
import static aegis.spi.Feature.SIGNALS;
import static aegis.spi.Feature.SYSTEM_PROGRAMS;

import aegis.api.Limit;
import aegis.api.Outcome;
import aegis.api.Session;
import aegis.conformance.harness.CheckRun;
import aegis.host.ToolReport;
import aegis.host.config.Tool;
import aegis.spi.Feature;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * Checks that a tool is refused if it needs a feature that the rung lacks. Some features can be
 * requested only with {@code require}, and file locks are tested as the example of those.
 */
final class RefusalCases {
  private RefusalCases() {}

  static List<CheckDefinition> allBut(List<Feature> offered) {
    Map<Feature, CheckDefinition> cases = new LinkedHashMap<>();
    cases.put(
        SYSTEM_PROGRAMS,
        CheckDefinition.of(
            "a tool that needs the system's programs is refused", RefusalCases::programs));
    cases.put(FILE_GRANTS, refused("a file grant", tool -> tool.read(Path.of("inner"))));
    cases.put(
        NESTED_GRANTS,
        refused(
            "a read-only grant inside a writable one",
            tool -> tool.write(Path.of(".")).read(Path.of("inner"))));
    cases.put(
        Feature.FILE_LOCKS,
        refused("a tool that requires file locks", tool -> tool.require(Feature.FILE_LOCKS)));
    cases.put(SESSIONS, CheckDefinition.of("a session is refused", RefusalCases::session));
    cases.put(
        SIGNALS,
        CheckDefinition.of("a signal kills the session instead", RefusalCases::signal, SESSIONS));
    cases.put(MEMORY_LIMIT, refused("a memory limit", tool -> tool.limit(Limit.MEMORY, "256MiB")));
    cases.put(PROCESS_LIMIT, refused("a process limit", tool -> tool.limit(Limit.PROCESSES, "16")));
    cases.put(CPU_LIMIT, refused("a processor limit", tool -> tool.limit(Limit.CPUS, "0.5")));
    cases.put(IMAGES, refused("an image", tool -> tool.image("localhost/aegis-kit-absent")));
    cases.put(Feature.NETWORK, refused("a network grant", tool -> tool.network("localhost:1")));
    cases.put(
        Feature.HIDE,
        refused("a hidden path", tool -> tool.read(Path.of(".")).hide(Path.of("inner"))));
    cases.put(Feature.TRACE, refused("a tool that may trace", Tool.Builder::allowTrace));
    cases.put(
        Feature.STAGED_FOLDERS, refused("a staged folder", tool -> tool.stage(Path.of("inner"))));
    offered.forEach(cases::remove);
    return List.copyOf(cases.values());
  }

  private static CheckDefinition refused(String what, UnaryOperator<Tool.Builder> need) {
    return CheckDefinition.of(
        what + " is refused",
        run -> {
          run.folder("inner");
          requireRefused(run, need.apply(run.tool()));
        });
  }

  private static void requireRefused(CheckRun run, Tool.Builder tool) {
    List<ToolReport> reports =
        run.kitHost().host().check(List.of(tool.build(), run.tool().build()));
    require(reports.get(0).problem().isPresent(), "the host accepted the tool");
    require(reports.get(1).problem().isEmpty(), "the host refused the control too");
  }

  private static void programs(CheckRun run) throws IOException {
    if (run.kitHost().programFormat().isPresent()) {
      // Such a rung reads any other file itself, and its own format may be a script.
      requireRefused(run, run.nativeProgram(List.of(run.systemProgram("sh"))));
      return;
    }
    Path script = Files.writeString(run.folder().resolve("script"), "#!/bin/sh\n");
    Files.setPosixFilePermissions(script, PosixFilePermissions.fromString("rwx------"));
    requireRefused(run, run.program(List.of(script.toString())));
  }

  private static void session(CheckRun run) throws InterruptedException {
    Outcome outcome = run.open(run.tool()).await();
    run.expect(outcome, outcome instanceof Outcome.Refused, "a refusal");
    run.output(run.tool());
  }

  private static void signal(CheckRun run) throws Exception {
    Session session = run.open(run.tool(step("cat")));
    ByteCases.echo(session, "running");
    session.signal(1);
    run.expectSevered(session.await());
  }
}
