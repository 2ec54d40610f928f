import org.jspecify.annotations.NullMarked;

/** The {@code aegis} command. It exports nothing: its contract is the command line. */
@NullMarked
module aegis.cli {
  requires aegis.conformance;
  requires aegis.daemon;
  requires aegis.host;
  requires aegis.mcp;
  requires com.fasterxml.jackson.core;
  requires info.picocli;
  requires jdk.unsupported;
  requires static org.jspecify;

  opens aegis.cli to
      info.picocli;
}
