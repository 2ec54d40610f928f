import org.jspecify.annotations.NullMarked;

/**
 * Scripted capabilities and outcomes for an application's unit tests. It has no rung, so no config
 * can select it. Keep it out of production: it makes outcomes that no sandbox gave.
 */
@NullMarked
module aegis.test {
  requires transitive aegis.api;
  requires static org.jspecify;

  exports aegis.test;
}
