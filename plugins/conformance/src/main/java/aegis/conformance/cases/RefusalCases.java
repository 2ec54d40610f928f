package aegis.conformance.cases;

import static aegis.conformance.trial.ProbeStep.step;
import static aegis.conformance.trial.ViolationException.require;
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
import aegis.conformance.trial.CheckRun;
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
 * A tool that needs what the rung does not offer is refused, and never runs with less. Of the
 * features that a tool can ask for only by name, file locks stand for the rest.
 */
final class RefusalCases {
  private RefusalCases() {}

  static List<CheckDefinition> allBut(List<Feature> offered) {
    Map<Feature, CheckDefinition> cases = new LinkedHashMap<>();
    cases.put(
        SYSTEM_PROGRAMS,
        CheckDefinition.of(
            "a script, which needs the system's programs, is refused", RefusalCases::programs));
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
    offered.forEach(cases::remove);
    return List.copyOf(cases.values());
  }

  private static CheckDefinition refused(String what, UnaryOperator<Tool.Builder> need) {
    return CheckDefinition.of(
        what + " is refused",
        trial -> {
          trial.folder("inner");
          requireRefused(trial, need.apply(trial.tool()));
        });
  }

  private static void requireRefused(CheckRun trial, Tool.Builder tool) {
    List<ToolReport> reports =
        trial.lab().host().check(List.of(tool.build(), trial.tool().build()));
    require(reports.get(0).problem().isPresent(), "the host accepted the tool");
    require(reports.get(1).problem().isEmpty(), "the host refused the control too");
  }

  private static void programs(CheckRun trial) throws IOException {
    Path script = Files.writeString(trial.folder().resolve("script"), "#!/bin/sh\n");
    Files.setPosixFilePermissions(script, PosixFilePermissions.fromString("rwx------"));
    requireRefused(trial, trial.program(List.of(script.toString())));
  }

  private static void session(CheckRun trial) throws InterruptedException {
    Outcome outcome = trial.open(trial.tool()).await();
    trial.expect(outcome, outcome instanceof Outcome.Refused, "a refusal");
    trial.output(trial.tool());
  }

  private static void signal(CheckRun trial) throws Exception {
    Session session = trial.open(trial.tool(step("cat")));
    ByteCases.echo(session, "running");
    session.signal(1);
    trial.expectSevered(session.await());
  }
}
