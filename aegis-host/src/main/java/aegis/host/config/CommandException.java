package aegis.host.config;

import java.nio.file.Path;
import java.util.List;

/** A tool's program is missing, or cannot be executed. */
public final class CommandException extends ConfigException {
  private static final long serialVersionUID = 1L;

  private final boolean found;
  private final transient List<Path> unseenFolders;

  /** Takes a message with the cause and the fix, and whether the program exists. */
  public CommandException(String message, boolean found) {
    super(message);
    this.found = found;
    unseenFolders = List.of();
  }

  /** For a program that needs these folders, which the tool was not granted. */
  public CommandException(String message, List<Path> unseenFolders) {
    super(message);
    found = false;
    this.unseenFolders = List.copyOf(unseenFolders);
  }

  /** Returns the folders whose grant for reading would let the program start, if any are known. */
  public List<Path> unseenFolders() {
    return unseenFolders;
  }

  /** Tells whether the program exists: a shell would exit 126 if so, and 127 if not. */
  public boolean found() {
    return found;
  }
}
