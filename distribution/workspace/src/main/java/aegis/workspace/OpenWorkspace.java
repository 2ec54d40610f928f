package aegis.workspace;

import static java.util.Objects.requireNonNull;

import aegis.api.Capability;
import aegis.api.Grant;
import aegis.api.Label;
import aegis.api.Limits;
import aegis.api.Restriction;
import aegis.host.Conversation;
import aegis.host.Exchange;
import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import aegis.host.config.WorkspaceSettings;
import aegis.spi.Volume;
import aegis.workspace.files.FileHelper;
import aegis.workspace.store.LastingFiles;
import aegis.workspace.store.StoredTool;
import aegis.workspace.store.WorkspaceFolder;
import aegis.workspace.store.WorkspaceLock;
import aegis.workspace.store.WorkspaceRecord;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.FileSystemException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A workspace that this process holds. It owns the lock, the capability and the running sandbox.
 * Starting a sandbox and changing the files exclude each other. Stopping waits for neither.
 */
final class OpenWorkspace {
  /** Work on a workspace's files. */
  interface Task {
    void run() throws IOException;
  }

  /** As {@link Task}, with a file helper and a result. */
  interface FileTask<T> {
    T run(FileHelper helper) throws IOException;
  }

  private record Active(WorkspaceSandbox sandbox, WorkspaceMonitor monitor) {}

  private record Granted(WorkspaceSandbox.Binding binding, Grant grant) {}

  private static final StepEnding CLOSED = StepEnding.severed("the workspace has been closed");

  private final WorkspaceServices services;
  private final WorkspaceFolder folder;
  private final WorkspaceLock lock;
  private final Conversation conversation;
  private final LastingFiles files;
  private final LabelGate gate;
  private final ReentrantLock exclusive = new ReentrantLock();
  private final AtomicInteger stops = new AtomicInteger();
  private final AtomicReference<@Nullable Granted> granted = new AtomicReference<>();
  private final Object recordLock = new Object();
  private volatile WorkspaceRecord record;
  private volatile @Nullable Active active;
  private volatile boolean closed;

  OpenWorkspace(
      WorkspaceServices services,
      WorkspaceFolder folder,
      WorkspaceLock lock,
      WorkspaceRecord record,
      Conversation conversation) {
    this.services = services;
    this.folder = folder;
    this.lock = lock;
    this.record = record;
    this.conversation = conversation;
    files = new LastingFiles(folder, record.staged());
    gate =
        new LabelGate(
            conversation, record.label(), label -> store(stored -> stored.joining(label)));
  }

  private void store(UnaryOperator<WorkspaceRecord> change) throws IOException {
    synchronized (recordLock) {
      WorkspaceRecord next = change.apply(record);
      next.write(folder);
      record = next;
    }
  }

  WorkspaceFolder folder() {
    return folder;
  }

  WorkspaceRecord record() {
    return record;
  }

  LastingFiles files() {
    return files;
  }

  boolean isClosed() {
    return closed;
  }

  Optional<WorkspaceSandbox> sandbox() {
    return Optional.ofNullable(active).map(Active::sandbox).filter(sandbox -> !sandbox.isEnding());
  }

  /**
   * Takes this capability in place of the last one, which is revoked. The caller has stored its
   * tool.
   */
  void bind(Tool tool, Grant grant) {
    Granted before =
        granted.getAndSet(
            new Granted(
                new WorkspaceSandbox.Binding(tool, conversation, grant.capability()), grant));
    if (before != null) {
      before.grant().revoke();
    }
    if (closed) {
      grant.revoke();
    }
  }

  void rebind(WorkspaceRecord other, Tool tool, Capability capability) throws IOException {
    other.keepImage(folder, services.host());
    store(stored -> other.joining(stored.label()));
    bind(tool, capability.delegate(Restriction.none()));
    stop("the workspace's grants have changed");
  }

  /**
   * Grants the stored tool when it is first needed, so that its files open even if it cannot run.
   */
  private WorkspaceSandbox.Binding binding() throws RefusalException {
    if (closed) {
      throw new RefusalException(CLOSED);
    }
    if (granted.get() == null) {
      exclusive.lock();
      try {
        if (granted.get() == null) {
          Tool tool = StoredTool.read(record.tool());
          bind(tool, conversation.grant(tool));
        }
      } catch (ConfigException | InvalidPathException e) {
        throw RefusalException.ofStart(String.valueOf(e.getMessage()));
      } finally {
        exclusive.unlock();
      }
    }
    return requireNonNull(granted.get()).binding();
  }

  /** Returns the running sandbox, and starts one as needed. */
  WorkspaceSandbox start() throws RefusalException {
    Optional<WorkspaceSandbox> running = sandbox();
    if (running.isPresent()) {
      return running.get();
    }
    exclusive.lock();
    try {
      running = sandbox();
      return running.isPresent() ? running.get() : open(binding());
    } catch (IOException e) {
      throw new RefusalException(StepEnding.failed(forAgent(describe(e))), describe(e));
    } finally {
      exclusive.unlock();
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Announcing cannot fail.
  private WorkspaceSandbox open(WorkspaceSandbox.Binding binding)
      throws IOException, RefusalException {
    int stopsBefore = stops.get();
    awaitEnd();
    WorkspaceSettings settings = binding.tool().workspace();
    List<Volume> volumes;
    WorkspaceMonitor monitor;
    try (FileHelper helper = services.programs().startFileHelper()) {
      files.recover(helper);
      volumes = files.prepare(helper, diskLimit(), binding.needsCheckpoints());
      if (settings.isWorkspace() && binding.tool().image().isPresent()) {
        files.prepareImageRoot(helper).ifPresent(volumes::add);
      }
      monitor =
          new WorkspaceMonitor(
              services, files, settings, settings.disk().isPresent() ? files.usage(helper) : 0);
    }
    WorkspaceSandbox sandbox =
        WorkspaceSandbox.open(
            services, binding, gate, volumes, record.umask(), monitor.maxFileSize(), monitor);
    lock.announce(true, sandbox.ports());
    sandbox
        .ended()
        .thenRun(
            () ->
                lock.announce(
                    sandbox().isPresent(),
                    sandbox().map(WorkspaceSandbox::ports).orElse(Map.of())));
    active = new Active(sandbox, monitor);
    if (!services.execute(() -> monitor.watch(sandbox))) {
      sandbox.kill(StepEnding.failed("the host can start no more threads"));
      monitor.watch(sandbox);
    }
    if (stops.get() != stopsBefore) {
      sandbox.kill(StepEnding.severed("the workspace was stopped"));
    }
    if (sandbox.isEnding()) {
      throw new RefusalException(sandbox.ending());
    }
    return sandbox;
  }

  /** Returns a step that has started, or else one that has ended and says why. */
  StepSupervisor startStep(Step step, String operation, Limits defaults, boolean collects) {
    try {
      WorkspaceSandbox sandbox = start();
      while (!sandbox.enter()) {
        sandbox = start();
      }
      return sandbox.start(step, operation, defaults, collects);
    } catch (RefusalException e) {
      if (e.ending().kind() == StepResult.Kind.FAILED) {
        services.host().notice("workspace \"" + folder.name() + "\": " + e.getMessage());
      }
      return new StepSupervisor(e.ending(), Label.empty());
    }
  }

  /** Kills the sandbox, and waits for it to die. */
  void stop(String reason) {
    stops.incrementAndGet();
    Active last = active;
    if (last != null) {
      last.sandbox().kill(StepEnding.severed(reason));
      last.sandbox().ended().join();
    }
  }

  private void awaitEnd() {
    Active last = active;
    if (last != null) {
      last.monitor().finished().join();
    }
  }

  /** Runs a task while no sandbox starts. With a reason to stop, none runs either. */
  <T> T withFiles(Optional<String> stopReason, FileTask<T> task) throws IOException {
    exclusive.lock();
    try (FileHelper helper = services.programs().startFileHelper()) {
      if (closed) {
        throw new WorkspaceException(CLOSED.message());
      }
      if (stopReason.isPresent()) {
        stop(stopReason.get());
      }
      sandbox().ifPresent(WorkspaceSandbox::checkpoint);
      if (sandbox().isEmpty()) {
        awaitEnd();
        files.recover(helper);
      }
      return task.run(helper);
    } finally {
      exclusive.unlock();
    }
  }

  ChangeReview review(FileHelper helper) throws IOException {
    return ChangeReview.of(files.staged(), record.cwd(), helper);
  }

  /** The reader may be slow, so nothing waits for it. */
  void writeDiff(OutputStream out) throws IOException {
    ChangeReview review = withFiles(Optional.empty(), this::review);
    try (FileHelper helper = services.programs().startFileHelper()) {
      review.write(out, helper);
    }
  }

  void snapshot(String tag) throws IOException {
    withFiles(
        Optional.empty(),
        helper -> {
          files.snapshot(tag, helper, diskLimit());
          return tag;
        });
  }

  void restore(String tag) throws IOException {
    files.requireSnapshot(tag);
    withFiles(
        Optional.of("the workspace was restored"),
        helper -> {
          files.restore(tag, helper);
          return tag;
        });
  }

  long diskLimit() {
    return record.tool().path("limits").path("disk").asLong(Long.MAX_VALUE);
  }

  Path stepServer() {
    try {
      return services.programs().stepServer();
    } catch (IOException e) {
      services.host().notice(String.valueOf(e.getMessage()));
      throw new WorkspaceException(
          "the workspace could not be started; the operator can see why", e);
    }
  }

  /** Runs a request of the agent's that needs no sandbox. */
  void forAgent(String operation, Task task) {
    Exchange exchange;
    try {
      Capability capability = binding().capability();
      exchange = gate.admit(() -> conversation.request(capability, operation));
    } catch (RefusalException e) {
      throw new WorkspaceException(e.ending().message());
    }
    try {
      task.run();
      exchange.completed(0, 0);
    } catch (IOException | ConfigException e) {
      exchange.completedWithError(0, 0);
      throw new WorkspaceException(forAgent(describe(e)));
    }
  }

  private String forAgent(String message) {
    return message.replace(folder.path() + "/", "");
  }

  static String describe(Exception e) {
    // These name only the file.
    return e instanceof FileSystemException file && file.getReason() == null
        ? e.getMessage() + ": " + e.getClass().getSimpleName()
        : String.valueOf(e.getMessage());
  }

  /** Audits an act of the operator's, or throws {@link UncheckedIOException}. */
  void audit(String operation) {
    conversation.receive(gate.label());
    conversation.recordOperator(record.toolName(), operation);
  }

  /**
   * Revokes the capability at once. Then waits for the work on the files, runs a last task, and
   * lets go.
   */
  void close(Task last) throws IOException {
    closed = true;
    Granted own = granted.get();
    if (own != null) {
      own.grant().revoke();
    }
    stop(CLOSED.message());
    exclusive.lock();
    try (lock) {
      stop(CLOSED.message());
      awaitEnd();
      last.run();
    } finally {
      exclusive.unlock();
    }
  }
}
