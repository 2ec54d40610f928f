package aegis.conformance.cases;

import static aegis.conformance.harness.ProbeStep.step;
import static aegis.conformance.harness.ViolationException.require;
import static aegis.conformance.harness.ViolationException.requireEqual;
import static aegis.spi.Feature.SESSIONS;
import static java.util.function.UnaryOperator.identity;

import aegis.conformance.harness.CheckRun;
import aegis.conformance.harness.HostProcesses;
import aegis.conformance.harness.InconclusiveException;
import aegis.host.config.Tool;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.UnaryOperator;

/** A tool inherits nothing from the host. */
final class EnvironmentCases {
  /** The host gives the first three, and a rung may add the others. */
  private static final List<String> IMPLICIT_VARIABLES =
      List.of("PATH", "HOME", "LANG", "TMPDIR", "GIT_CONFIG_NOSYSTEM");

  private EnvironmentCases() {}

  static List<CheckDefinition> all() {
    return List.of(
        CheckDefinition.of(
            "the tool has no variable that was not granted", EnvironmentCases::ungranted),
        CheckDefinition.of("granted variables arrive unchanged", EnvironmentCases::granted),
        CheckDefinition.of(
            "no variable's value shows on a command line",
            EnvironmentCases::commandLines,
            SESSIONS),
        CheckDefinition.of("the tool inherits no descriptor", EnvironmentCases::descriptors));
  }

  private static Map<String, String> variables(CheckRun run, UnaryOperator<Tool.Builder> grants) {
    Map<String, String> variables = new TreeMap<>();
    for (String entry : run.output(grants.apply(run.tool(step("environment")))).split("\0", -1)) {
      int at = entry.indexOf('=');
      if (at >= 0) {
        variables.put(entry.substring(0, at), entry.substring(at + 1));
      }
    }
    return variables;
  }

  private static void ungranted(CheckRun run) {
    Set<String> names = new TreeSet<>(variables(run, identity()).keySet());
    require(
        names.containsAll(IMPLICIT_VARIABLES.subList(0, 3)),
        "the tool lacks PATH, HOME or LANG: " + names);
    IMPLICIT_VARIABLES.forEach(names::remove);
    run.kitHost()
        .host()
        .check(List.of(run.tool().build()))
        .get(0)
        .image()
        .ifPresent(image -> names.removeAll(image.environment().keySet()));
    require(names.isEmpty(), "the tool has " + names);
    if (System.getenv("PATH") == null) {
      throw new InconclusiveException("there is no control: the host has no PATH to grant");
    }
    requireEqual(
        "the host's PATH, granted",
        System.getenv("PATH"),
        variables(run, tool -> tool.envFromHost("COPY", "PATH")).getOrDefault("COPY", ""));
  }

  private static void granted(CheckRun run) {
    Map<String, String> given =
        new TreeMap<>(Map.of("EMPTY", "", "ODD", "a b\n'c' \"$HOME\" ${d}=\\", "dotted.name", "1"));
    Map<String, String> seen =
        variables(
            run,
            tool -> {
              given.forEach(tool::env);
              return tool;
            });
    seen.keySet().retainAll(given.keySet());
    requireEqual("the variables", given, seen);
  }

  private static void commandLines(CheckRun run) throws IOException {
    String secret = UUID.randomUUID().toString();
    ByteCases.echo(run.open(run.tool(step("cat")).env("SECRET", secret)), "running");
    require(
        HostProcesses.withCommandLineContaining(secret).isEmpty(),
        "every user of the machine can read the value");
    run.startTarget(step("write", run.folder().resolve("control"), secret));
    if (HostProcesses.withCommandLineContaining(secret).isEmpty()) {
      throw new InconclusiveException(
          "there is no control: the kit cannot read command lines here");
    }
  }

  private static void descriptors(CheckRun run) throws IOException {
    Path secret = run.canary(run.folder().resolve("secret"));
    try (InputStream held = Files.newInputStream(secret)) {
      run.denied(identity(), step("descriptors"));
    }
    List<String> inheriting =
        List.of(
            run.systemProgram("sh"),
            "-c",
            "exec \"$0\" descriptors 7<\"$1\"",
            run.kitHost().probe().toString(),
            secret.toString());
    run.unconfined(inheriting, step("descriptors"));
  }
}
