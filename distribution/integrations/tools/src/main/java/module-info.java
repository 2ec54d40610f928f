import org.jspecify.annotations.NullMarked;

/** A config's commands, MCP servers and workspaces as tools for a model, in any framework. */
@NullMarked
module aegis.tools {
  requires transitive aegis.workspace;
  requires aegis.mcp;
  requires org.slf4j;
  requires static org.jspecify;

  exports aegis.tools;
}
