import org.jspecify.annotations.NullMarked;

/** The rungs of QEMU's microVMs. */
@NullMarked
module aegis.rung.microvm {
  requires static org.jspecify;
  requires aegis.vm;

  provides aegis.spi.Rung with
      aegis.rung.microvm.MicrovmRung,
      aegis.rung.microvm.EmulatedRung;
}
