import org.jspecify.annotations.NullMarked;

/** The rung of Firecracker's microVMs. */
@NullMarked
module aegis.rung.firecracker {
  requires static org.jspecify;
  requires aegis.vm;
  requires com.fasterxml.jackson.jr.ob;

  provides aegis.spi.Rung with
      aegis.rung.firecracker.FirecrackerRung;
}
