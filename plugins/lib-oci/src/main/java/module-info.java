import org.jspecify.annotations.NullMarked;

/** Bundles for OCI runtimes. It is shared among the shipped rungs, and is not a public API. */
@NullMarked
module aegis.oci {
  requires static org.jspecify;
  requires transitive aegis.init;
  requires transitive aegis.toolkit;
  requires com.fasterxml.jackson.jr.ob;

  exports aegis.oci;
}
