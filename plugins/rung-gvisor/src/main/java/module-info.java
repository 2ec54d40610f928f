import org.jspecify.annotations.NullMarked;

/** The rung of gVisor's kernel in user space. */
@NullMarked
module aegis.rung.gvisor {
  requires static org.jspecify;
  requires aegis.oci;

  provides aegis.spi.Rung with
      aegis.rung.gvisor.GvisorRung;
}
