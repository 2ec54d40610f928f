import org.jspecify.annotations.NullMarked;

/** Guests and their snapshots. It is shared among the shipped rungs, and is not a public API. */
@NullMarked
module aegis.vm {
  requires static org.jspecify;
  requires transitive aegis.init;
  requires aegis.toolkit;
  requires com.github.luben.zstd_jni;
  requires org.tukaani.xz;

  exports aegis.vm;
}
