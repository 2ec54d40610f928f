package aegis.mcp.command;

import aegis.host.config.Tool;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.UntrustedText;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The MCP tools of a workspace, with their arguments. */
public enum WorkspaceTool {
  SHELL(
      "Runs a shell command in the workspace, and returns its output. The current folder,"
          + " variables, files and background processes last between calls. Start a server with &"
          + " and send its output to a file.",
      required("command", "string", "The command line"),
      optional("timeout", "integer", "Seconds after which the command is killed; 600 by default")),
  READ_FILE(
      "Returns a text file, up to 32 KiB at a time, or a PNG, JPEG, GIF or WebP picture.",
      path(),
      optional("offset", "integer", "The first line to return, from 1"),
      optional("limit", "integer", "The most lines to return")),
  WRITE_FILE(
      "Creates or replaces a file, and the folders on the way.",
      path(),
      required("content", "string", "The whole text")),
  EDIT_FILE(
      "Replaces a piece of text in a file.",
      path(),
      required("old_text", "string", "The exact text to replace, which must occur once"),
      required("new_text", "string", "What to put in its place"),
      optional("replace_all", "boolean", "Whether to replace every occurrence")),
  DIFF(
      "Shows the staged changes to the project as a unified diff. Only the operator can apply"
          + " them."),
  SNAPSHOT("Saves the workspace's files, so that restore can bring them back.", tag()),
  RESTORE(
      "Puts back the files of a snapshot. Later changes are lost, and all processes end.", tag());

  private record Argument(String name, String type, String description, boolean isRequired) {}

  private final String description;

  @SuppressWarnings("ImmutableEnumChecker") // The list is unmodifiable.
  private final List<Argument> arguments;

  WorkspaceTool(String description, Argument... arguments) {
    this.description = description;
    this.arguments = List.of(arguments);
  }

  private static Argument required(String name, String type, String description) {
    return new Argument(name, type, description, true);
  }

  private static Argument optional(String name, String type, String description) {
    return new Argument(name, type, description, false);
  }

  private static Argument path() {
    return required(
        "path", "string", "Absolute, or relative to the folder where the shell first started");
  }

  private static Argument tag() {
    return required("tag", "string", "The snapshot's name: letters, digits and _.-");
  }

  /** Returns the name without the workspace's prefix. */
  public String item() {
    return name().toLowerCase(Locale.ROOT);
  }

  public static WorkspaceTool of(String item) {
    return valueOf(item.toUpperCase(Locale.ROOT));
  }

  /** Returns the entry for {@code tools/list}. */
  public ObjectNode definition(String name, Tool tool) {
    String own = this == SHELL && !tool.description().isEmpty() ? tool.description() + "\n" : "";
    ObjectNode definition = Json.object().put("name", name).put("description", own + description);
    ObjectNode schema = definition.putObject("inputSchema").put("type", "object");
    ObjectNode properties = schema.putObject("properties");
    for (Argument argument : arguments) {
      properties
          .putObject(argument.name())
          .put("type", argument.type())
          .put("description", argument.description());
      if (argument.isRequired()) {
        schema.withArrayProperty("required").add(argument.name());
      }
    }
    schema.put("additionalProperties", false);
    if (this == READ_FILE || this == DIFF) {
      definition.putObject("annotations").put("readOnlyHint", true);
    }
    return definition;
  }

  /**
   * Throws {@link IllegalArgumentException}, with a message for the agent, unless the arguments
   * fit.
   */
  public void check(JsonNode given) {
    List<String> names = arguments.stream().map(Argument::name).toList();
    for (Map.Entry<String, JsonNode> each : given.properties()) {
      if (!names.contains(each.getKey())) {
        throw new IllegalArgumentException(
            "there is no argument %s. The arguments are: %s"
                .formatted(
                    UntrustedText.quoted(each.getKey()),
                    names.isEmpty() ? "none" : String.join(", ", names)));
      }
    }
    for (Argument argument : arguments) {
      JsonNode value = given.path(argument.name());
      boolean fits =
          switch (argument.type()) {
            case "string" -> value.isTextual();
            case "boolean" -> value.isBoolean();
            default ->
                value.canConvertToExactIntegral() && value.canConvertToInt() && value.asInt() > 0;
          };
      if (!fits && (argument.isRequired() || given.hasNonNull(argument.name()))) {
        throw new IllegalArgumentException(
            "the argument \"%s\" must be a %s"
                .formatted(
                    argument.name(), argument.type().replace("integer", "whole number from 1 up")));
      }
    }
  }
}
