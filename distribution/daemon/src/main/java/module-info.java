import org.jspecify.annotations.NullMarked;

/** The control socket and the daemon. Only the command and the gateway may use it. */
@NullMarked
module aegis.daemon {
  requires transitive aegis.workspace;
  requires transitive com.fasterxml.jackson.databind;
  requires jdk.net;
  requires static org.jspecify;

  exports aegis.daemon to
      aegis.cli,
      aegis.mcp;
  exports aegis.daemon.control to
      aegis.cli,
      aegis.mcp;
  exports aegis.daemon.call to
      aegis.cli;
}
