import org.jspecify.annotations.NullMarked;

/** What an agent holds ({@code aegis.api}) and what a rung implements ({@code aegis.spi}). */
@NullMarked
module aegis.api {
  requires static org.jspecify;

  exports aegis.api;
  exports aegis.spi;
  exports aegis.api.mint to
      aegis.host,
      aegis.test;
  exports aegis.spi.secrets to
      aegis.host,
      aegis.secrets;
}
