import org.jspecify.annotations.NullMarked;

/** Tests that a rung keeps its promises, by running real tools on it through a real host. */
@NullMarked
module aegis.conformance {
  requires aegis.host;
  requires static org.jspecify;
  requires static org.junit.jupiter.api;

  exports aegis.conformance;
}
