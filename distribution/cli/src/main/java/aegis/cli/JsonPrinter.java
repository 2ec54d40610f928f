package aegis.cli;

import aegis.cli.relay.StandardOutput;
import aegis.cli.terminal.EscapingOutputStream;
import aegis.host.config.ConfigException;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Collection;
import java.util.Map;
import java.util.function.Function;

/** Prints one JSON object on one line. It streams, so a tool's output is not held twice. */
final class JsonPrinter {
  /** Writes the fields of an object. */
  interface Fields {
    void write(JsonGenerator json) throws IOException;
  }

  private JsonPrinter() {}

  static void print(Fields fields) {
    print(fields, StandardOutput.out());
  }

  static void print(Fields fields, OutputStream stdout) {
    try {
      write(fields, stdout);
    } catch (IOException e) {
      StandardOutput.describeFailure("stdout", e)
          .ifPresent(
              message -> {
                throw new ConfigException(message, e);
              });
    }
  }

  static void write(Fields fields, OutputStream out) throws IOException {
    try (JsonGenerator json = new JsonFactory().createGenerator(new EscapingOutputStream(out))) {
      object(json, fields);
      json.writeRaw('\n');
    }
  }

  static void object(JsonGenerator json, Fields fields) throws IOException {
    json.writeStartObject();
    fields.write(json);
    json.writeEndObject();
  }

  static <T> void objects(
      JsonGenerator json, String name, Collection<T> items, Function<T, Fields> fields)
      throws IOException {
    json.writeArrayFieldStart(name);
    for (T item : items) {
      object(json, fields.apply(item));
    }
    json.writeEndArray();
  }

  static void strings(JsonGenerator json, String name, Collection<?> items) throws IOException {
    json.writeArrayFieldStart(name);
    for (Object item : items) {
      json.writeString(item.toString());
    }
    json.writeEndArray();
  }

  static void table(JsonGenerator json, String name, Map<String, String> entries)
      throws IOException {
    json.writeObjectFieldStart(name);
    for (Map.Entry<String, String> entry : entries.entrySet()) {
      json.writeStringField(entry.getKey(), entry.getValue());
    }
    json.writeEndObject();
  }
}
