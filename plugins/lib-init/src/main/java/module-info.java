import org.jspecify.annotations.NullMarked;

/** The init and its channel. It is shared among the shipped rungs, and is not a public API. */
@NullMarked
module aegis.init {
  requires static org.jspecify;
  requires transitive aegis.linux;

  exports aegis.init;
}
