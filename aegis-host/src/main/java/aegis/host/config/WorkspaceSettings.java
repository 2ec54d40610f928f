package aegis.host.config;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a tool that only the module {@code aegis.workspace} can serve. A tool that has
 * any of them refuses a plain call. Immutable.
 */
public final class WorkspaceSettings {
  private static final long DEFAULT_DISK = 10L << 30;
  private static final Duration DEFAULT_IDLE = Duration.ofMinutes(30);

  /** Collects the settings for {@link Tool.Builder}. */
  static final class Draft {
    boolean isWorkspace;
    boolean hasTerminal;
    final List<Path> staged = new ArrayList<>();
    final Set<PublishedPort> published = new LinkedHashSet<>();
    OptionalLong disk = OptionalLong.of(DEFAULT_DISK);
    Optional<Duration> idle = Optional.of(DEFAULT_IDLE);
    boolean hasOwnLimit;
  }

  private final boolean isWorkspace;
  private final boolean hasTerminal;
  private final List<Path> staged;
  private final List<PublishedPort> published;
  private final OptionalLong disk;
  private final Optional<Duration> idle;

  WorkspaceSettings(Draft draft, Path directory) {
    isWorkspace = draft.isWorkspace;
    hasTerminal = draft.hasTerminal;
    staged = draft.staged.stream().map(directory::resolve).toList();
    published = List.copyOf(draft.published);
    disk = draft.disk;
    idle = draft.idle;
    if (!keepsFiles() && draft.hasOwnLimit) {
      throw new ConfigException(
          "the disk and idle limits are for a workspace or a tool with staged folders. Remove"
              + " them");
    }
  }

  /** Tells whether the tool is a workspace, which runs any command, rather than one command. */
  public boolean isWorkspace() {
    return isWorkspace;
  }

  /** Tells whether the tool's command gets a terminal of its own. */
  public boolean hasTerminal() {
    return hasTerminal;
  }

  /** Returns the absolute paths of the folders whose changes are kept apart until applied. */
  public List<Path> staged() {
    return staged;
  }

  /** Returns the published ports. */
  public List<PublishedPort> published() {
    return published;
  }

  /** Returns the most bytes that the lasting files may take on disk, unless that is unlimited. */
  public OptionalLong disk() {
    return disk;
  }

  /** Returns how long the sandbox is kept while nobody uses it, unless that is unlimited. */
  public Optional<Duration> idle() {
    return idle;
  }

  /** Tells whether the tool has files that outlast its sandbox. */
  public boolean keepsFiles() {
    return isWorkspace || !staged.isEmpty();
  }

  /** Tells whether the tool has any of these settings. */
  public boolean isUsed() {
    return keepsFiles() || hasTerminal || !published.isEmpty();
  }

  private List<Object> values() {
    return List.of(isWorkspace, hasTerminal, Set.copyOf(staged), published, disk, idle);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof WorkspaceSettings that && values().equals(that.values());
  }

  @Override
  public int hashCode() {
    return values().hashCode();
  }
}
