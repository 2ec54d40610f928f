import org.jspecify.annotations.NullMarked;

/**
 * The public library for rungs that run Linux programs. Start at {@link aegis.toolkit.RungToolkit}.
 * A rung's jar names {@code aegis-rung-toolkit} in its {@code Plugin-Dependencies}, and does not
 * bundle it.
 */
@NullMarked
module aegis.toolkit {
  requires static org.jspecify;
  requires transitive aegis.api;
  requires aegis.init;

  exports aegis.toolkit;
}
