package aegis.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.cli.terminal.ControlCodes;
import aegis.daemon.control.OperatorRequests;
import aegis.host.Aegis;
import aegis.host.AuditLog;
import aegis.host.config.ConfigException;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Shows the audit log, or checks its chain. */
@Command(
    name = "audit",
    description = "Show the audit log, oldest first; with verify, check its hash chain.",
    customSynopsis = "aegis audit [--json] [--follow | verify]",
    footer = "%nExit status of verify: 0 if the chain is whole, and otherwise 1.")
final class AuditCommand extends Subcommand {
  /** The fields that begin each line of the text output. */
  private static final List<String> COLUMNS = List.of("seq", "time", "event", "tool");

  /** The fields that only --json shows. */
  private static final Set<String> HIDDEN = Set.of("v", "host", "provenance", "prev", "hash");

  private static final Duration FOLLOW_INTERVAL = Duration.ofMillis(100);

  private final JsonFactory parsers = new JsonFactory();

  @Option(names = "--json", description = "Print JSON: each record as it is stored, one a line.")
  private boolean json;

  @Option(names = "--follow", description = "Go on printing records as they are written.")
  private boolean follow;

  @Parameters(arity = "0..1", paramLabel = "verify", description = "Check the hash chain.")
  private String action = "";

  @Override
  int execute() throws InterruptedException {
    if (follow && !action.isEmpty()) {
      return misused("--follow does not go with " + action + ". Remove one");
    }
    if (!action.isEmpty() && !action.equals("verify")) {
      return misused("audit has no action \"" + action + "\". Did you mean verify?");
    }
    try (Aegis aegis = Installation.host()) {
      AuditLog log = aegis.audit();
      try {
        if (follow) {
          OperatorRequests.recordLater(aegis, "audit --follow");
          return follow(log);
        }
        return action.isEmpty() ? show(log) : verify(log);
      } catch (IOException e) {
        throw new ConfigException(
            "the audit log in " + log.folder() + " cannot be read (" + e + "). Check its modes", e);
      }
    }
  }

  private int show(AuditLog log) throws IOException {
    PrintStream out = new PrintStream(new BufferedOutputStream(System.out, 1 << 16), false, UTF_8);
    log.read(line -> out.println(ControlCodes.escape(json ? line : text(line))));
    out.flush();
    if (System.out.checkError()) {
      return 1;
    }
    if (!json && Files.notExists(log.folder())) {
      say("nothing has been recorded in " + log.folder() + " yet");
    }
    return 0;
  }

  /** Returns only when stdout is closed. */
  private int follow(AuditLog log) throws IOException, InterruptedException {
    AuditTail tail = new AuditTail(log.folder());
    while (!System.out.checkError()) {
      tail.readNew(line -> System.out.println(ControlCodes.escape(json ? line : text(line))));
      Thread.sleep(FOLLOW_INTERVAL.toMillis());
    }
    return 1;
  }

  private String text(String line) {
    Map<String, String> fields = new LinkedHashMap<>();
    try (JsonParser parser = parsers.createParser(line)) {
      String outer = "";
      for (JsonToken token; (token = parser.nextToken()) != null; ) {
        if (token == JsonToken.START_OBJECT) {
          outer = Objects.toString(parser.currentName(), "");
        } else if (token == JsonToken.END_OBJECT) {
          outer = "";
        } else if (token.isScalarValue()) {
          String name =
              parser.getParsingContext().inArray()
                  ? parser.getParsingContext().getParent().getCurrentName()
                  : parser.currentName();
          fields.merge(
              outer.isEmpty() ? name : outer + "." + name, parser.getText(), (a, b) -> a + "," + b);
        }
      }
    } catch (IOException malformed) {
      return "(no record) " + line;
    }
    StringJoiner text = new StringJoiner(" ");
    COLUMNS.forEach(name -> text.add(Objects.toString(fields.remove(name), "-")));
    fields.keySet().removeIf(name -> name == null || HIDDEN.contains(name));
    fields.forEach(
        (name, value) -> text.add(name + "=" + (value.contains(" ") ? '"' + value + '"' : value)));
    return text.toString();
  }

  private int verify(AuditLog log) throws IOException {
    AuditLog.Verification result = log.verify();
    if (json) {
      JsonPrinter.print(
          out -> {
            out.writeBooleanField("whole", result.faults().isEmpty());
            out.writeNumberField("records", result.records());
            out.writeNumberField("first", result.first());
            out.writeStringField("lastHash", result.lastHash().orElse(null));
            JsonPrinter.strings(out, "faults", result.faults());
          });
    } else if (!result.faults().isEmpty()) {
      result.faults().forEach(Subcommand::say);
      say("the chain is broken. To start a new one, move " + log.folder() + " aside");
    } else if (result.lastHash().isEmpty()) {
      System.out.println("The log in " + log.folder() + " is empty.");
    } else {
      System.out.printf(
          "The chain is whole: %d records from number %d, in %s%nLast hash: %s%n",
          result.records(), result.first(), log.folder(), result.lastHash().get());
    }
    return result.faults().isEmpty() ? 0 : 1;
  }
}
