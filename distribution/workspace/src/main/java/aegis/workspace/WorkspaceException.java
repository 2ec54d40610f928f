package aegis.workspace;

import aegis.host.config.ConfigException;

/** Says why something could not be done with a workspace, and how to fix that. */
public final class WorkspaceException extends ConfigException {
  private static final long serialVersionUID = 1L;

  WorkspaceException(String message) {
    super(message);
  }

  WorkspaceException(String message, Throwable cause) {
    super(message, cause);
  }
}
