import org.jspecify.annotations.NullMarked;

/** The rung of OCI containers. */
@NullMarked
module aegis.rung.container {
  requires static org.jspecify;
  requires aegis.oci;

  provides aegis.spi.Rung with
      aegis.rung.container.ContainerRung;
}
