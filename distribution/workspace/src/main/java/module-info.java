import org.jspecify.annotations.NullMarked;

/** Workspaces: sandboxes that last for an agent's whole task, with review and undo. */
@NullMarked
@SuppressWarnings("requires-automatic") // The diff library names its module only in its manifest.
module aegis.workspace {
  requires transitive aegis.host;
  requires com.fasterxml.jackson.databind;
  requires io.github.javadiffutils;
  requires static org.jspecify;

  exports aegis.workspace;
  exports aegis.workspace.review to
      aegis.cli;
  exports aegis.workspace.store to
      aegis.daemon;
}
