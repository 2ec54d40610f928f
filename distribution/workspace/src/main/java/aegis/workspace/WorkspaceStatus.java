package aegis.workspace;

import aegis.api.Label;
import aegis.workspace.staging.ApplyTransaction;
import aegis.workspace.store.WorkspaceFolder;
import aegis.workspace.store.WorkspaceLock;
import aegis.workspace.store.WorkspaceRecord;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What can be told of a workspace without opening it. Immutable. */
public final class WorkspaceStatus {
  private final String name;
  private final Optional<WorkspaceLock.Holder> holder;
  private final List<String> snapshots;
  private final @Nullable WorkspaceRecord record;
  private final Optional<String> problem;

  WorkspaceStatus(WorkspaceFolder folder) throws IOException {
    name = folder.name();
    holder = WorkspaceLock.holderOf(folder);
    snapshots = folder.snapshots();
    WorkspaceRecord read = null;
    String fault = null;
    try {
      read = WorkspaceRecord.read(folder);
    } catch (IOException e) {
      fault = e.getMessage();
    }
    record = read;
    if (holder.isEmpty() && ApplyTransaction.isUnfinished(folder.path())) {
      fault = "an apply was cut short. The next command on this workspace finishes or undoes it";
    }
    problem = Optional.ofNullable(fault);
  }

  /** Returns the workspace's name. */
  public String name() {
    return name;
  }

  /** Tells whether its sandbox is running, in any process. */
  public boolean isRunning() {
    return holder.filter(WorkspaceLock.Holder::isRunning).isPresent();
  }

  /** Returns what is wrong with its stored files, if anything is. */
  public Optional<String> problem() {
    return problem;
  }

  /** Returns the real paths of its staged folders. */
  public List<Path> staged() {
    return record == null ? List.of() : record.staged();
  }

  /** Returns the tags of its snapshots, sorted. */
  public List<String> snapshots() {
    return snapshots;
  }

  /** As {@link Workspace#ports}. */
  public Map<Integer, Integer> ports() {
    return holder.map(WorkspaceLock.Holder::ports).orElse(Map.of());
  }

  /** As {@link Workspace#label}, unless that cannot be read. */
  public Optional<Label> label() {
    return Optional.ofNullable(record).map(WorkspaceRecord::label);
  }
}
