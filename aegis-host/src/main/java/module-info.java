import org.jspecify.annotations.NullMarked;

/** The operator's side: finds rungs, reads configs, and grants tools as capabilities. */
@NullMarked
module aegis.host {
  requires transitive aegis.api;
  requires static org.jspecify;
  requires com.fasterxml.jackson.databind;
  requires com.google.common;
  requires com.networknt.schema;
  requires org.pf4j;
  requires org.slf4j;
  requires org.snakeyaml.engine;

  exports aegis.host;
  exports aegis.host.config;

  uses aegis.spi.secrets.SecretInterceptor;
  uses aegis.spi.ImageStore.Provider;
  uses aegis.spi.Rung;
}
