import org.jspecify.annotations.NullMarked;

/** The benchmark. It exports nothing. */
@NullMarked
module aegis.bench {
  requires aegis.host;
  requires aegis.workspace;
  requires com.fasterxml.jackson.databind;
  requires info.picocli;
  requires jdk.httpserver;
  requires static org.jspecify;

  opens aegis.bench to
      info.picocli;
}
