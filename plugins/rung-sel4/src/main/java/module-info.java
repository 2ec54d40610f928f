import org.jspecify.annotations.NullMarked;

/** The rung that runs a tool alone in a protection domain of seL4. */
@NullMarked
module aegis.rung.sel4 {
  requires static org.jspecify;
  requires aegis.init;

  provides aegis.spi.Rung with
      aegis.rung.sel4.Sel4Rung;
}
