package aegis.cli;

import aegis.conformance.Check;
import aegis.conformance.Conformance;
import aegis.conformance.Result;
import aegis.host.config.ConfigException;
import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs the conformance kit, and reports each check as it ends. */
@Command(
    name = "conform",
    description = "Test that an installed rung keeps its promises on this machine.",
    footer = "%nExit status: 0 if no check failed, and otherwise 1.")
final class ConformCommand extends Subcommand {
  private static final List<String> VERDICTS = List.of("passed", "skipped", "failed");

  private record CheckResult(Check check, Result result) implements JsonPrinter.Fields {
    String verdict() {
      return result.passed() ? "passed" : result.skipped() ? "skipped" : "failed";
    }

    @Override
    public void write(JsonGenerator json) throws IOException {
      json.writeStringField("group", check.group());
      json.writeStringField("name", check.name());
      json.writeStringField("result", verdict());
      json.writeStringField("detail", result.detail());
    }
  }

  @Parameters(paramLabel = "RUNG", description = "The rung's name, as doctor prints it.")
  private String rung = "";

  @Option(names = "--json", description = "Print one JSON object, at the end.")
  private boolean json;

  @Option(
      names = "--option",
      paramLabel = "KEY=VALUE",
      description = "Set an option of the rung. Repeatable.")
  private List<String> options = new ArrayList<>();

  @Option(
      names = "--calls",
      paramLabel = "COUNT",
      description = "How many calls the stress check makes from its 16 threads.")
  private @Nullable Integer calls;

  @Option(
      names = "--image",
      paramLabel = "IMAGE",
      description = "Run every check in this container image.")
  private @Nullable String image;

  @Option(
      names = "--probe",
      paramLabel = "FILE",
      description = "Run this build of the kit's test program on the rung.")
  private @Nullable Path probe;

  @Option(
      names = "--only",
      paramLabel = "TEXT",
      description = "Run only the checks whose group or name contains this text. Repeatable.")
  private List<String> only = new ArrayList<>();

  private final List<CheckResult> results = new ArrayList<>();

  @Override
  int execute() {
    if (calls != null && calls < 1) {
      return misused("--calls " + calls + " would test nothing. Give 1 or more");
    }
    try (Conformance kit = Conformance.of(Installation.plugins(), rung)) {
      Assignment.parseAll("--option", options).forEach(kit::withOption);
      if (calls != null) {
        kit.withCalls(calls);
      }
      if (image != null) {
        kit.withImage(image);
      }
      if (probe != null) {
        kit.withProbe(probe);
      }
      // The kit must remove its files even if the user interrupts the run.
      Runtime.getRuntime().addShutdownHook(new Thread(kit::close));
      select(kit.checks()).forEach(this::run);
    }
    if (json) {
      JsonPrinter.print(
          out -> {
            out.writeStringField("rung", rung);
            for (String verdict : VERDICTS) {
              out.writeNumberField(verdict, count(verdict));
            }
            JsonPrinter.objects(out, "checks", results, checked -> checked);
          });
    } else {
      System.out.printf(
          "%n%s: %s%n",
          rung, VERDICTS.stream().map(v -> count(v) + " " + v).collect(Collectors.joining(", ")));
    }
    return count("failed") == 0 ? 0 : 1;
  }

  private List<Check> select(List<Check> all) {
    for (String text : only) {
      if (all.stream().noneMatch(check -> matches(check, text))) {
        throw new ConfigException(
            "--only \"%s\" is in no check's group or name. The groups are: %s"
                .formatted(
                    text,
                    all.stream().map(Check::group).distinct().collect(Collectors.joining(", "))));
      }
    }
    return all.stream()
        .filter(check -> only.isEmpty() || only.stream().anyMatch(text -> matches(check, text)))
        .toList();
  }

  private static boolean matches(Check check, String text) {
    return check.toString().toLowerCase(Locale.ROOT).contains(text.toLowerCase(Locale.ROOT));
  }

  private void run(Check check) {
    CheckResult checked = new CheckResult(check, check.run());
    results.add(checked);
    if (!json) {
      System.out.printf(
          "%-8s %s%n", checked.result().failed() ? "FAILED" : checked.verdict(), check);
      checked.result().detail().lines().forEach(line -> System.out.printf("%11s%s%n", "", line));
    }
  }

  private long count(String verdict) {
    return results.stream().filter(checked -> checked.verdict().equals(verdict)).count();
  }
}
