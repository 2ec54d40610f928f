package aegis.host.audit;

import aegis.api.Label;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import java.util.Collection;

/**
 * The fields of one record, as JSON. Every string is cut to a fixed length, since an agent chooses
 * some of them.
 */
public final class AuditEntry {
  private static final int MAX_TEXT_LENGTH = 512;

  private final StringBuilder json = new StringBuilder(512);

  private final String event;

  public AuditEntry(String event) {
    this.event = event;
    put("event", event);
  }

  public AuditEntry put(String key, String value) {
    key(key).quote(value);
    return this;
  }

  public AuditEntry put(String key, long value) {
    key(key).json.append(value);
    return this;
  }

  public AuditEntry put(String key, boolean value) {
    key(key).json.append(value);
    return this;
  }

  public AuditEntry put(String key, Collection<?> values) {
    key(key).json.append('[');
    String separator = "";
    for (Object value : values) {
      json.append(separator);
      quote(value.toString());
      separator = ",";
    }
    json.append(']');
    return this;
  }

  public AuditEntry put(String key, Label label) {
    key(key).json.append('{');
    put("secrecy", label.secrecy()).put("taints", label.taints()).json.append('}');
    return this;
  }

  public AuditEntry millis(long nanos) {
    key("millis").json.append(nanos / 1_000_000).append('.').append(nanos / 100_000 % 10);
    return this;
  }

  private AuditEntry key(String key) {
    if (!json.isEmpty() && json.charAt(json.length() - 1) != '{') {
      json.append(',');
    }
    json.append('"').append(key).append("\":");
    return this;
  }

  private void quote(String text) {
    json.append('"');
    JsonStringEncoder.getInstance()
        .quoteAsString(text.substring(0, Math.min(text.length(), MAX_TEXT_LENGTH)), json);
    json.append('"');
  }

  boolean isRefusal() {
    return event.endsWith("refusal");
  }

  String fields() {
    return json.toString();
  }
}
