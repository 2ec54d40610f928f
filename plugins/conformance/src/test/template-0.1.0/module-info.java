/** An Aegis rung over bubblewrap. It exports nothing: the host finds it as a service. */
module aegis.template {
  requires aegis.api;

  provides aegis.spi.Rung with
      aegis.template.BubblewrapRung;
}
