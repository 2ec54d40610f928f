import org.jspecify.annotations.NullMarked;

/** The rungs that need nothing but the host's kernel. */
@NullMarked
module aegis.rung.process {
  requires static org.jspecify;
  requires aegis.init;
  requires aegis.toolkit;

  provides aegis.spi.Rung with
      aegis.rung.process.ProcessRung,
      aegis.rung.process.LandlockRung;
}
