package aegis.workspace;

import static java.util.Objects.requireNonNull;

import aegis.api.Capability;
import aegis.api.Label;
import aegis.api.Limits;
import aegis.api.Outcome;
import aegis.api.Session;
import aegis.host.Conversation;
import aegis.host.Exchange;
import aegis.host.Server;
import aegis.host.config.Tool;
import aegis.spi.Feature;
import aegis.spi.Volume;
import aegis.workspace.channel.StepChannel;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One sandbox of a workspace, from its start to its end: a session whose tool is the step server.
 */
final class WorkspaceSandbox {
  /** A tool, and the right to run it in one conversation. */
  record Binding(Tool tool, Conversation conversation, Capability capability) {
    /** Tells whether the sandbox works on copies of the files, as on another machine. */
    boolean needsCheckpoints() {
      return conversation.offers(capability, Feature.CHECKPOINTS);
    }
  }

  /** Is told of a sandbox's use, and watches its files. */
  interface Observer {
    /** A step or a connection has ended. It must not block. */
    default void used(WorkspaceSandbox sandbox) {}

    /** Returns a sentence on the disk limit, if that may have made a step fail. */
    default Optional<String> diskNote() {
      return Optional.empty();
    }
  }

  private static final int MAX_STEPS = 128;
  private static final Duration EXIT_TIMEOUT = Duration.ofSeconds(2);
  private static final Duration READY_TIMEOUT = Duration.ofSeconds(60);

  private final WorkspaceServices services;
  private final Tool tool;
  private final boolean needsCheckpoints;
  private final LabelGate gate;
  private final Observer observer;
  private final Server server;
  private final StepChannel channel;
  private final PortPublisher ports;
  private final CompletableFuture<Outcome> ended = new CompletableFuture<>();

  // The monitor guards these. It is never held while waiting.
  private @Nullable StepEnding ending;
  private CompletableFuture<?> lastSend = CompletableFuture.completedFuture(null);
  private int users;
  private long lastUsed = System.nanoTime();

  private WorkspaceSandbox(
      WorkspaceServices services,
      Binding binding,
      LabelGate gate,
      Observer observer,
      Server server,
      PortPublisher ports) {
    this.services = services;
    tool = binding.tool();
    needsCheckpoints = binding.needsCheckpoints();
    this.gate = gate;
    this.observer = observer;
    this.server = server;
    this.ports = ports;
    channel = new StepChannel(server.session().stdout(), server.session().stdin());
  }

  /** Returns a sandbox that is ready for steps. No file in it can grow past {@code maxFileSize}. */
  static WorkspaceSandbox open(
      WorkspaceServices services,
      Binding binding,
      LabelGate gate,
      List<Volume> volumes,
      int umask,
      OptionalLong maxFileSize,
      Observer observer)
      throws RefusalException {
    PortPublisher ports = PortPublisher.listen(binding.tool().workspace().published());
    WorkspaceSandbox sandbox;
    try {
      List<String> command =
          List.of(
              services.programs().stepServer().toString(),
              "serve",
              Integer.toString(umask),
              maxFileSize.isPresent() ? Long.toString(maxFileSize.getAsLong()) : "none");
      Server server = binding.conversation().serve(binding.capability(), command, volumes);
      sandbox = new WorkspaceSandbox(services, binding, gate, observer, server, ports);
    } catch (IOException | IllegalArgumentException e) {
      ports.close();
      throw RefusalException.ofStart(String.valueOf(e.getMessage()));
    }
    sandbox.awaitReady();
    ports.serve(sandbox);
    return sandbox;
  }

  private void awaitReady() throws RefusalException {
    if (!services.execute(this::listen)) {
      server.close();
      ports.close();
      throw RefusalException.ofStart("the host can start no more threads. Stop some workspaces");
    }
    Future<?> timer =
        services.after(
            services.host().patience(READY_TIMEOUT),
            () -> kill(StepEnding.failed("the workspace did not start in time")));
    boolean isReady = channel.ready().join();
    timer.cancel(false);
    if (!isReady) {
      throw new RefusalException(ending(), services.host().report(ended.join()).detail());
    }
  }

  private void listen() {
    Session session = server.session();
    Outcome outcome;
    try {
      try {
        channel.listen();
        // The session's own outcome says why the output has ended, unless it goes on without it.
        Optional<Outcome> unused = session.await(services.host().patience(EXIT_TIMEOUT));
      } catch (IOException | RuntimeException | OutOfMemoryError e) {
        end(
            StepEnding.severed(
                "the process that starts the steps has misbehaved, so all were killed"));
      }
      session.kill();
      outcome = session.await();
    } catch (InterruptedException e) {
      throw new IllegalStateException("nothing interrupts this thread", e);
    }
    end(StepEnding.of(outcome));
    ports.close();
    channel.close(ending().kind() == StepResult.Kind.SEVERED);
    ended.complete(outcome);
  }

  /**
   * Counts one more step or connection, unless the sandbox is ending. Call {@link #leave} after it.
   */
  synchronized boolean enter() {
    users += ending == null ? 1 : 0;
    return ending == null;
  }

  void leave() {
    synchronized (this) {
      users--;
      lastUsed = System.nanoTime();
    }
    observer.used(this);
  }

  /**
   * Starts a step, for which the caller has entered.
   *
   * @param defaults the limits that hold unless the tool or the step has its own
   */
  StepSupervisor start(Step step, String operation, Limits defaults, boolean collects)
      throws RefusalException {
    Exchange exchange;
    try {
      if (userCount() > MAX_STEPS + PortPublisher.MAX_CONNECTIONS) {
        server.refused(operation, "too many steps are running");
        throw new RefusalException(
            StepEnding.refused("too many steps are running. Wait for one to end"));
      }
      exchange = admit(operation);
    } catch (RefusalException e) {
      leave();
      throw e;
    }
    Limits limits = tool.limits().or(step.limits().or(defaults)).tightest(step.limits());
    StepSupervisor supervisor = new StepSupervisor(this, limits, collects);
    supervisor.start(step, exchange);
    return supervisor;
  }

  /** Starts a step with which the sandbox ends. */
  @SuppressWarnings("FutureReturnValueIgnored") // Killing cannot fail.
  StepSupervisor startLast(Step step) {
    StepSupervisor last;
    try {
      last =
          enter()
              ? start(step, "exec", Limits.unset(), false)
              : new StepSupervisor(ending(), Label.empty());
    } catch (RefusalException e) {
      last = new StepSupervisor(e.ending(), Label.empty());
    }
    last.finished().thenRun(() -> kill(StepEnding.severed("the command has ended")));
    return last;
  }

  private synchronized int userCount() {
    return users;
  }

  Exchange admit(String operation) throws RefusalException {
    return gate.admit(() -> server.request(operation));
  }

  /** Brings the host's files up to date. Returns false if the sandbox is ending instead. */
  boolean checkpoint() {
    return server.checkpoint();
  }

  /**
   * Runs an action once the files that a step has written are on the host. It is given false, after
   * the sandbox's end, if they may be lost.
   */
  void afterCheckpoint(Consumer<Boolean> action) {
    Runnable task =
        () -> {
          boolean isSaved = checkpoint();
          if (!isSaved) {
            ended.join();
          }
          action.accept(isSaved);
        };
    if (!needsCheckpoints) {
      action.accept(true);
    } else if (!services.execute(task)) {
      kill(StepEnding.failed("the host can start no more threads"));
      action.accept(false);
    }
  }

  /** Adds to a failed step's result what may explain the failure. */
  StepResult explain(StepResult result) {
    Optional<String> note =
        result.kind() != StepResult.Kind.COMPLETED || result.succeeded()
            ? Optional.empty()
            : observer.diskNote();
    return note.map(result::withNote).orElse(result);
  }

  /** Runs sends one after another, on some other thread. */
  synchronized void sendInOrder(Runnable send) {
    lastSend =
        lastSend.handleAsync(
            (before, failure) -> {
              send.run();
              return true;
            },
            services::execute);
  }

  /** Kills the sandbox if nobody has used it for this long. */
  void killIfIdle(Duration idle, StepEnding reason) {
    synchronized (this) {
      if (users > 0 || System.nanoTime() - lastUsed < idle.toNanos() || !end(reason)) {
        return;
      }
    }
    killSession();
  }

  /** Has the sandbox killed, and does not wait for that unless no thread can be started. */
  void kill(StepEnding reason) {
    if (end(reason)) {
      killSession();
    }
  }

  private void killSession() {
    if (!services.execute(server::close)) {
      server.close();
    }
  }

  private synchronized boolean end(StepEnding reason) {
    boolean isFirst = ending == null;
    ending = isFirst ? reason : ending;
    return isFirst;
  }

  synchronized boolean isEnding() {
    return ending != null;
  }

  /** Returns why the sandbox has ended. */
  synchronized StepEnding ending() {
    return requireNonNull(ending);
  }

  /** Completes when the sandbox is dead, and its ports are closed. */
  CompletableFuture<Outcome> ended() {
    return ended;
  }

  Map<Integer, Integer> ports() {
    return ports.hostPorts();
  }

  StepChannel channel() {
    return channel;
  }

  LabelGate gate() {
    return gate;
  }

  WorkspaceServices services() {
    return services;
  }
}
