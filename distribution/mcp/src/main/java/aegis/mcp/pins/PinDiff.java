package aegis.mcp.pins;

import aegis.mcp.wire.Json;
import aegis.mcp.wire.UntrustedText;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Says how two sets of pins differ, for the operator to read before approving. */
public final class PinDiff {
  private PinDiff() {}

  /** Returns lines that show everything added or changed, with invisible characters escaped. */
  public static List<String> between(Pins old, Pins next) {
    List<String> lines = new ArrayList<>();
    for (String text : next.instructions()) {
      if (!old.instructions().contains(text)) {
        lines.add(old.instructions().isEmpty() ? "added instructions" : "changed instructions");
        old.instructions().stream().limit(1).forEach(before -> add(lines, "  - ", before));
        add(lines, "  + ", text);
      }
    }
    Predicate<ObjectNode> approved = old.approves();
    for (ObjectNode tool : next.tools()) {
      if (!approved.test(tool)) {
        String name = Pins.nameOf(tool);
        Optional<ObjectNode> before =
            old.tools().stream().filter(pin -> Pins.nameOf(pin).equals(name)).findFirst();
        lines.add(
            (before.isEmpty() ? "added tool " : "changed tool ") + UntrustedText.quoted(name));
        compare(
            lines,
            "",
            DefinitionComparison.normalized(
                before.orElseGet(() -> Json.object().put("name", name))),
            DefinitionComparison.normalized(tool));
      }
    }
    return lines;
  }

  private static void compare(List<String> lines, String path, JsonNode old, JsonNode now) {
    if (old.isObject() && now.isObject()) {
      Set<String> keys = new LinkedHashSet<>();
      now.fieldNames().forEachRemaining(keys::add);
      old.fieldNames().forEachRemaining(keys::add);
      for (String key : keys) {
        compare(lines, path.isEmpty() ? key : path + "." + key, old.path(key), now.path(key));
      }
    } else if (!old.equals(now)) {
      if (!old.isMissingNode()) {
        lines.add("  - " + UntrustedText.oneLine(path + ": " + old));
      }
      if (!now.isMissingNode()) {
        lines.add("  + " + UntrustedText.oneLine(path + ": " + now));
      }
    }
  }

  private static void add(List<String> lines, String mark, String text) {
    UntrustedText.visible(text).lines().forEach(line -> lines.add(mark + line));
  }
}
