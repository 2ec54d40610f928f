package aegis.cli;

import aegis.api.Label;
import aegis.api.Outcome;
import aegis.host.CallReport;
import aegis.workspace.StepResult;
import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import java.util.Locale;
import java.util.Optional;

/** The object that {@code run --json} and {@code call --json} print. */
final class OutcomeJson implements JsonPrinter.Fields {
  private static final byte[] EMPTY = {};

  private final Outcome outcome;
  private final CallReport report;
  private final byte[] stdout;
  private final byte[] stderr;

  OutcomeJson(Outcome outcome, CallReport report, byte[] stdout, byte[] stderr) {
    this.outcome = outcome;
    this.report = report;
    // As in the API, a severed call gives no output.
    this.stdout = outcome instanceof Outcome.Severed ? EMPTY : stdout;
    this.stderr = outcome instanceof Outcome.Severed ? EMPTY : stderr;
  }

  /** Returns the object for a command that failed before any call was made. */
  static JsonPrinter.Fields withoutCall(String outcome, String message) {
    return json -> {
      json.writeStringField("outcome", outcome);
      json.writeStringField("message", message);
      output(json, EMPTY, EMPTY, Label.empty());
      json.writeNullField("provenance");
      json.writeNumberField("millis", 0);
    };
  }

  /** Returns the object for a command that ran as a step, and may have left a workspace. */
  static JsonPrinter.Fields ofStep(
      StepResult result,
      byte[] stdout,
      byte[] stderr,
      String provenance,
      double millis,
      Optional<String> workspace) {
    return json -> {
      json.writeStringField(
          "outcome", result.kind().name().toLowerCase(Locale.ROOT).replace('_', '-'));
      if (result.kind() != StepResult.Kind.COMPLETED) {
        json.writeStringField("message", result.message());
      } else if (result.signal().isPresent()) {
        json.writeNumberField("signal", result.signal().getAsInt());
      } else {
        json.writeNumberField("exitCode", result.status());
      }
      if (result.limit().isPresent()) {
        json.writeStringField("limit", result.limit().get());
      }
      boolean isSevered = result.kind() == StepResult.Kind.SEVERED;
      output(json, isSevered ? EMPTY : stdout, isSevered ? EMPTY : stderr, result.label());
      if (!result.notes().isEmpty()) {
        JsonPrinter.strings(json, "notes", result.notes());
      }
      json.writeStringField("provenance", provenance);
      json.writeNumberField("millis", millis);
      if (workspace.isPresent()) {
        json.writeStringField("workspace", workspace.get());
      }
    };
  }

  @Override
  public void write(JsonGenerator json) throws IOException {
    json.writeStringField("outcome", kind());
    if (outcome instanceof Outcome.Completed completed) {
      if (completed.signal().isPresent()) {
        json.writeNumberField("signal", completed.signal().getAsInt());
      } else {
        json.writeNumberField("exitCode", completed.exitCode().orElseThrow());
      }
    } else {
      json.writeStringField("message", report.detail());
    }
    if (outcome instanceof Outcome.LimitExceeded exceeded) {
      json.writeStringField("limit", exceeded.limit().name());
    }
    output(json, stdout, stderr, outcome.label());
    if (!report.notes().isEmpty()) {
      JsonPrinter.strings(json, "notes", report.notes());
    }
    json.writeStringField("provenance", report.provenance());
    json.writeNumberField("millis", Math.round(report.elapsed().toNanos() / 1e5) / 10.0);
  }

  private String kind() {
    if (outcome instanceof Outcome.Completed) {
      return "completed";
    }
    if (outcome instanceof Outcome.Refused) {
      return "refused";
    }
    if (outcome instanceof Outcome.LimitExceeded) {
      return "limit-exceeded";
    }
    return outcome instanceof Outcome.Severed ? "severed" : "failed";
  }

  private static void output(JsonGenerator json, byte[] stdout, byte[] stderr, Label label)
      throws IOException {
    stream(json, "stdout", stdout);
    stream(json, "stderr", stderr);
    label(json, label);
  }

  static void label(JsonGenerator json, Label label) throws IOException {
    json.writeObjectFieldStart("label");
    JsonPrinter.strings(json, "secrecy", label.secrecy());
    JsonPrinter.strings(json, "taints", label.taints());
    json.writeEndObject();
  }

  static void stream(JsonGenerator json, String name, byte[] bytes) throws IOException {
    if (Utf8Check.isValid(bytes)) {
      json.writeFieldName(name);
      json.writeUTF8String(bytes, 0, bytes.length);
    } else {
      json.writeBinaryField(name + "Base64", bytes);
    }
  }
}
