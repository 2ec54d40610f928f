package aegis.workspace;

import aegis.api.Capability;
import aegis.api.Label;
import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import aegis.workspace.files.FileHelper;
import aegis.workspace.staging.StagedFolder;
import aegis.workspace.store.WorkspaceFolder;
import aegis.workspace.store.WorkspaceRecord;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A sandbox whose files last, held by this process until it is closed. It is the operator's object:
 * hand an agent only its {@link #access}. It is safe for concurrent use.
 *
 * <p>Each method throws {@link ConfigException}, with the cause and the fix, if it cannot do its
 * work. The staged changes are then as they were.
 */
public final class Workspace implements AutoCloseable {
  private final Workspaces owner;
  private final OpenWorkspace open;
  private final WorkspaceAccess access;

  Workspace(Workspaces owner, OpenWorkspace open) {
    this.owner = owner;
    this.open = open;
    access = new WorkspaceAccess(open);
  }

  OpenWorkspace held() {
    return open;
  }

  /** Returns the workspace's name. */
  public String name() {
    return open.folder().name();
  }

  /** Returns what an agent may do with the workspace. Closing the workspace severs it. */
  public WorkspaceAccess access() {
    return access;
  }

  /** Returns the join of all that has been sent into the workspace, and of its tool's own label. */
  public Label label() {
    return open.record().label();
  }

  /** Tells whether the workspace has been neither closed nor removed. */
  public boolean isOpen() {
    return !open.isClosed();
  }

  /** Tells whether its sandbox is running. */
  public boolean isRunning() {
    return open.sandbox().isPresent();
  }

  /** Starts the sandbox now, unless it is running. Otherwise the next step does. */
  public void start() {
    try {
      open.start();
    } catch (RefusalException e) {
      throw new WorkspaceException(String.valueOf(e.getMessage()), e);
    }
  }

  /** Kills every process, and waits for that. The files stay. */
  public void stop() {
    open.stop("the workspace was stopped");
  }

  /** Returns the port of the host's loopback for each published port, while the sandbox runs. */
  public Map<Integer, Integer> ports() {
    return open.sandbox().map(WorkspaceSandbox::ports).orElse(Map.of());
  }

  /** Returns what {@link #apply()} would change now. */
  public List<Change> changes() {
    return withFiles(Optional.empty(), helper -> open.review(helper).list());
  }

  /**
   * Writes those changes as a unified diff, after a line for each warning. The bytes are the files'
   * own, so escape them for a terminal.
   */
  public void diff(OutputStream out) {
    perform(() -> open.writeDiff(out));
  }

  /**
   * Stops the sandbox, and writes all staged changes to the real folders, or else none. It refuses
   * if the user has changed one of the same files.
   *
   * @return what it has changed
   */
  public List<Change> apply() {
    return apply(List.of(), false);
  }

  /**
   * As {@link #apply()}, with two ways past a conflict.
   *
   * @param excluded files and folders, named as by {@link Change#path}, whose changes stay staged
   * @param overwrites whether to apply a change even if the user has changed that file
   */
  public List<Change> apply(Collection<String> excluded, boolean overwrites) {
    // A first look spares the running processes if the apply is going to be refused.
    if (isRunning()) {
      withFiles(Optional.empty(), helper -> select(helper, excluded, overwrites));
    }
    return withFiles(
        Optional.of("the workspace's changes are being applied"),
        helper -> {
          ChangeReview chosen = select(helper, excluded, overwrites);
          open.audit((overwrites ? "force apply " : "apply ") + name());
          open.files().transaction(helper).apply(chosen.all(), excluded.isEmpty());
          return chosen.list();
        });
  }

  private ChangeReview select(FileHelper helper, Collection<String> excluded, boolean overwrites)
      throws IOException {
    ChangeReview chosen = open.review(helper).without(excluded);
    if (!overwrites) {
      chosen.refuseConflicts();
    }
    return chosen;
  }

  /** Stops the sandbox, and drops the staged changes. The tool's home and its snapshots stay. */
  public void discard() {
    withFiles(
        Optional.of("the workspace's changes are being discarded"),
        helper -> {
          for (StagedFolder folder : open.files().staged()) {
            folder.discard(helper);
          }
          return name();
        });
    auditAfter("discard " + name());
  }

  /**
   * Saves the tool's home, its {@code /tmp} and the staged changes under a new tag. Processes run
   * on, so a file that one is writing may be saved half written.
   */
  public void snapshot(String tag) {
    perform(
        () -> open.audit("snapshot " + name() + " " + WorkspaceFolder.checked("snapshot", tag)));
    perform(() -> open.snapshot(tag));
  }

  /** Stops the sandbox, and puts back the files of a snapshot. The label stays as it is. */
  public void restore(String tag) {
    open.files().requireSnapshot(tag);
    perform(() -> open.audit("restore " + name() + " " + tag));
    perform(() -> open.restore(tag));
  }

  /** Deletes a snapshot. */
  public void removeSnapshot(String tag) {
    open.files().requireSnapshot(tag);
    withFiles(
        Optional.empty(),
        helper -> {
          open.files().removeSnapshot(tag, helper);
          return tag;
        });
    auditAfter("remove snapshot " + name() + " " + tag);
  }

  /**
   * Makes a second, stopped workspace with the same files, grants and label, and no snapshots. It
   * publishes each port on a free one of the host's. {@link Workspaces#open} opens it.
   */
  public void fork(String newName) {
    withFiles(
        Optional.empty(),
        helper -> {
          owner
              .make(
                  newName,
                  fork -> {
                    open.audit("fork " + name() + " " + newName);
                    open.files().copyTo(fork, helper, open.diskLimit());
                    // Read last, so that it covers all that the copy can hold.
                    return open.record().forked();
                  })
              .close();
          return newName;
        });
  }

  /**
   * Stops the sandbox, and goes on with other grants, as after a change to a config.
   *
   * @param capability the right to run that tool, in this workspace's conversation
   * @return false, with nothing changed, if the tool stages other folders
   */
  public boolean regrant(Tool tool, Capability capability) {
    WorkspaceRecord next = owner.describe(tool);
    boolean fits = next.staged().equals(open.record().staged());
    if (fits) {
      perform(() -> open.rebind(next, tool, capability));
    }
    return fits;
  }

  /**
   * Revokes the workspace's capability, kills its processes, and lets others open it. Its files
   * stay.
   */
  @Override
  public void close() {
    try {
      perform(() -> open.close(() -> {}));
    } finally {
      owner.forget(this);
    }
  }

  /** Freeing space must work on a full disk too, where nothing can be audited. */
  private void auditAfter(String operation) {
    try {
      open.audit(operation);
    } catch (UncheckedIOException e) {
      owner.services().host().notice(operation + " could not be audited: " + e.getMessage());
    }
  }

  private <T> T withFiles(Optional<String> stopReason, OpenWorkspace.FileTask<T> task) {
    try {
      return open.withFiles(stopReason, task);
    } catch (IOException | UncheckedIOException e) {
      throw Workspaces.failure(name(), e);
    }
  }

  private void perform(OpenWorkspace.Task task) {
    try {
      task.run();
    } catch (IOException | UncheckedIOException e) {
      throw Workspaces.failure(name(), e);
    }
  }
}
