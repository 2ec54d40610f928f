import org.jspecify.annotations.NullMarked;

/** What the shipped rungs need of Linux. It is shared among them, and is not a public API. */
@NullMarked
module aegis.linux {
  requires static org.jspecify;
  requires transitive aegis.api;
  requires com.sun.jna;

  exports aegis.linux;
}
