import org.jspecify.annotations.NullMarked;

/** The control socket and the daemon. Only the command may use it: its contract is the commands. */
@NullMarked
module aegis.daemon {
  requires transitive aegis.workspace;
  requires transitive com.fasterxml.jackson.databind;
  requires jdk.net;
  requires static org.jspecify;

  exports aegis.daemon to
      aegis.cli;
  exports aegis.daemon.control to
      aegis.cli;
}
