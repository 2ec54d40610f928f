import org.jspecify.annotations.NullMarked;

/** The rungs of QEMU's microVMs. */
@NullMarked
module aegis.rung.microvm {
  requires static org.jspecify;
  requires aegis.vm;
  requires com.fasterxml.jackson.jr.ob;

  provides aegis.spi.Rung with
      aegis.rung.microvm.MicrovmRung,
      aegis.rung.microvm.EmulatedRung;
}
