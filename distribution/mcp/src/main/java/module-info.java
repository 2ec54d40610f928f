import org.jspecify.annotations.NullMarked;

/** The MCP gateway. Only the command may use it: its contract is the protocol. */
@NullMarked
module aegis.mcp {
  requires transitive aegis.workspace;
  requires com.fasterxml.jackson.databind;
  requires jdk.httpserver;
  requires static org.jspecify;

  exports aegis.mcp to
      aegis.cli;
  exports aegis.mcp.importing to
      aegis.cli;
}
