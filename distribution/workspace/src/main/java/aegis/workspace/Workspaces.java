package aegis.workspace;

import static java.util.Objects.requireNonNull;

import aegis.api.Capability;
import aegis.api.Grant;
import aegis.api.Restriction;
import aegis.host.Aegis;
import aegis.host.Conversation;
import aegis.host.ToolReport;
import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import aegis.workspace.files.FileHelper;
import aegis.workspace.staging.ApplyTransaction;
import aegis.workspace.store.LastingFiles;
import aegis.workspace.store.WorkspaceFolder;
import aegis.workspace.store.WorkspaceLock;
import aegis.workspace.store.WorkspaceRecord;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * The workspaces in a host's state folder. One process at a time holds each. It is the operator's
 * object, and safe for concurrent use. Each method throws {@link ConfigException}, with the cause
 * and the fix, if it cannot do its work.
 *
 * <pre>{@code
 * try (Workspaces workspaces = Workspaces.of(aegis)) {
 *   Workspace task = workspaces.create("task", Tool.builder("dev").workspace().stage(project).build());
 *   task.access().run(Step.of("make", "format"));
 *   task.diff(System.out);
 *   task.apply();
 * }
 * }</pre>
 */
public final class Workspaces implements AutoCloseable {
  /** Fills a new workspace's folder, and returns its record. */
  interface Contents {
    WorkspaceRecord fill(WorkspaceFolder folder) throws IOException;
  }

  private final Aegis host;
  private final WorkspaceServices services;
  private final Map<String, Workspace> held = new ConcurrentHashMap<>();

  private Workspaces(Aegis host) {
    this.host = host;
    services = new WorkspaceServices(host);
  }

  /** Returns the workspaces of a host. Close this before the host. */
  public static Workspaces of(Aegis host) {
    return new Workspaces(requireNonNull(host));
  }

  /** Makes a stopped workspace with a tool's grants, in the host's default conversation. */
  public Workspace create(String name, Tool tool) {
    return create(name, tool, host.conversation());
  }

  /** As {@link #create(String, Tool)}, in this conversation. */
  public Workspace create(String name, Tool tool, Conversation conversation) {
    return create(name, tool, conversation, () -> conversation.grant(tool));
  }

  /**
   * As {@link #create(String, Tool, Conversation)}, for a tool that has already been granted, such
   * as a config's. Revoking that capability kills the workspace's processes, and refuses its steps.
   */
  public Workspace create(
      String name, Tool tool, Conversation conversation, Capability capability) {
    return create(name, tool, conversation, () -> capability.delegate(Restriction.none()));
  }

  private Workspace create(
      String name, Tool tool, Conversation conversation, Supplier<Grant> granting) {
    WorkspaceFolder folder = folder(name);
    WorkspaceRecord record = describe(tool);
    Grant grant = granting.get();
    try {
      WorkspaceLock lock =
          make(
              name,
              empty -> {
                conversation.recordOperator(tool.name(), "create " + name);
                return record;
              });
      OpenWorkspace open = new OpenWorkspace(services, folder, lock, record, conversation);
      open.bind(tool, grant);
      return hold(open);
    } catch (IOException | RuntimeException e) {
      grant.revoke();
      throw e instanceof ConfigException known ? known : failure(name, e);
    }
  }

  /** Opens a stored workspace with its stored grants, in the host's default conversation. */
  public Workspace open(String name) {
    return open(name, host.conversation());
  }

  /**
   * As {@link #open(String)}. The conversation takes the workspace's label when it first uses it.
   */
  public Workspace open(String name, Conversation conversation) {
    WorkspaceFolder folder = folder(name);
    WorkspaceLock lock = lock(folder);
    try {
      return hold(
          new OpenWorkspace(services, folder, lock, WorkspaceRecord.read(folder), conversation));
    } catch (IOException | InvalidPathException e) {
      lock.close();
      throw new WorkspaceException(
          "workspace \"%s\" cannot be opened: %s. Its files are still in %s; save what you need, and remove it"
              .formatted(name, e.getMessage(), folder.files()),
          e);
    }
  }

  /**
   * Returns the workspace of this name that this object has created or opened, unless it is closed.
   */
  public Optional<Workspace> find(String name) {
    return Optional.ofNullable(held.get(name)).filter(Workspace::isOpen);
  }

  /** Returns every stored workspace, by name. */
  public List<WorkspaceStatus> list() {
    try {
      List<WorkspaceStatus> all = new ArrayList<>();
      for (WorkspaceFolder folder : WorkspaceFolder.allIn(host.privateFolder())) {
        all.add(new WorkspaceStatus(folder));
      }
      return all;
    } catch (IOException e) {
      throw new WorkspaceException(
          "the workspaces cannot be listed: " + OpenWorkspace.describe(e), e);
    }
  }

  /**
   * Kills a workspace's processes, and deletes its files, staged changes and snapshots. It may be
   * damaged.
   */
  public void remove(String name) {
    WorkspaceFolder folder = folder(name);
    Workspace own = find(name).orElse(null);
    try {
      if (own != null) {
        own.held().close(() -> delete(folder));
        forget(own);
      } else {
        try (WorkspaceLock lock = lock(folder)) {
          delete(folder);
        }
      }
    } catch (IOException e) {
      throw failure(name, e);
    }
    try {
      host.conversation().recordOperator(name, "remove " + name);
    } catch (UncheckedIOException e) {
      host.notice("remove " + name + " could not be audited: " + e.getMessage());
    }
  }

  /**
   * Runs one step in a sandbox that keeps no files, and ends with the step. That serves a tool that
   * has a terminal or published ports, but no staged folder.
   *
   * @param ports is told the host's port for each published one, before the step starts
   */
  public RunningStep startOnce(
      Tool tool,
      Conversation conversation,
      Capability capability,
      Step step,
      Consumer<Map<Integer, Integer>> ports) {
    LabelGate gate = new LabelGate(conversation, tool.label(), label -> {});
    WorkspaceSandbox sandbox;
    try {
      sandbox =
          WorkspaceSandbox.open(
              services,
              new WorkspaceSandbox.Binding(tool, conversation, capability),
              gate,
              List.of(),
              WorkspaceRecord.currentUmask(),
              OptionalLong.empty(),
              new WorkspaceSandbox.Observer() {});
    } catch (IOException | RefusalException e) {
      throw new WorkspaceException(String.valueOf(e.getMessage()), e);
    }
    ports.accept(sandbox.ports());
    return new RunningStep(sandbox.startLast(step));
  }

  /** Closes every workspace that this object holds. */
  @Override
  public void close() {
    List.copyOf(held.values()).forEach(Workspace::close);
  }

  WorkspaceServices services() {
    return services;
  }

  WorkspaceRecord describe(Tool tool) {
    ToolReport report = host.check(List.of(tool)).get(0);
    if (report.problem().isPresent()) {
      throw report.problem().get();
    }
    try {
      return WorkspaceRecord.of(report);
    } catch (IOException e) {
      throw failure(tool.name(), e);
    }
  }

  /**
   * Makes a workspace's folder and returns its lock, or else leaves nothing. The record is written
   * last.
   */
  WorkspaceLock make(String name, Contents contents) throws IOException {
    WorkspaceFolder folder = folder(name);
    try {
      Files.createDirectory(
          folder.path(),
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    } catch (FileAlreadyExistsException e) {
      throw new WorkspaceException(
          "there is already a workspace \"" + name + "\". Choose another name, or remove it", e);
    }
    WorkspaceLock lock = null;
    try {
      lock = lock(folder);
      WorkspaceRecord record = contents.fill(folder);
      record.keepImage(folder, host);
      record.write(folder);
      return lock;
    } catch (IOException | RuntimeException e) {
      try (WorkspaceLock own = lock) {
        delete(folder);
      }
      throw e;
    }
  }

  private void delete(WorkspaceFolder folder) throws IOException {
    try (FileHelper helper = services.programs().startFileHelper()) {
      // The real folders must not be left half applied.
      if (ApplyTransaction.isUnfinished(folder.path())) {
        new LastingFiles(folder, WorkspaceRecord.read(folder).staged()).recover(helper);
      }
      LastingFiles.removeAll(folder, helper);
    }
  }

  private WorkspaceFolder folder(String name) {
    return WorkspaceFolder.in(host.privateFolder(), name);
  }

  private WorkspaceLock lock(WorkspaceFolder folder) {
    try {
      if (!folder.exists()) {
        throw folder.missing();
      }
      Optional<WorkspaceLock> lock = WorkspaceLock.acquire(folder);
      if (lock.isEmpty()) {
        long pid = WorkspaceLock.holderOf(folder).map(WorkspaceLock.Holder::pid).orElse(0L);
        throw new WorkspaceException(
            "workspace \"%s\" is held by %s. Close it there, or try again later"
                .formatted(folder.name(), pid == 0 ? "another process" : "process " + pid));
      }
      return lock.get();
    } catch (IOException e) {
      throw failure(folder.name(), e);
    }
  }

  private Workspace hold(OpenWorkspace open) {
    Workspace workspace = new Workspace(this, open);
    held.put(workspace.name(), workspace);
    return workspace;
  }

  void forget(Workspace workspace) {
    held.remove(workspace.name(), workspace);
  }

  static WorkspaceException failure(String name, Exception cause) {
    return new WorkspaceException(
        "workspace \"" + name + "\": " + OpenWorkspace.describe(cause), cause);
  }
}
