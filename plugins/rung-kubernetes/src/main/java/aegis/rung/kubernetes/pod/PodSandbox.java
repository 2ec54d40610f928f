package aegis.rung.kubernetes.pod;

import aegis.api.Limit;
import aegis.init.InitError;
import aegis.init.InitException;
import aegis.init.InitSandbox;
import aegis.init.InitSetup;
import aegis.init.PodInit;
import aegis.rung.kubernetes.image.InitImage;
import aegis.spi.Exit;
import aegis.spi.Launch;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import aegis.spi.Running;
import aegis.spi.Sandbox;
import aegis.spi.SandboxSpec;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;

/** A sandbox that is a pod. It adds the copying of files to what the init does on every rung. */
final class PodSandbox implements Sandbox {
  /** A pod ends its tool when it has not heard from the host for this long. */
  private static final Duration SILENCE = Duration.ofSeconds(10);

  private static final String BACK = "back from the pod, so none was changed";

  private final Namespace namespace;
  private final RungContext context;
  private final PodState pod;
  private final PodFiles files;
  private final PodTransport transport;
  private final InitSandbox init;
  private volatile boolean killed;

  private PodSandbox(
      PodManifest manifest,
      InitSetup setup,
      PodFiles files,
      Namespace namespace,
      RungContext context,
      ScheduledExecutorService timer)
      throws RungException {
    this.namespace = namespace;
    this.context = context;
    this.files = files;
    pod = namespace.start(manifest);
    Duration silence = context.patience(SILENCE);
    PodTransport carrier =
        new PodTransport(
            new ExecStream(namespace.connect(pod.name(), silence), silence, timer),
            silence,
            files.hasVolumes());
    transport = carrier;
    try {
      init =
          InitSandbox.open(
              manifest.spec(),
              context,
              resources -> {
                resources.carriedBy(carrier);
                return List.of(setup);
              });
    } catch (InitException e) {
      carrier.close();
      throw explained(e, carrier, namespace, pod);
    } catch (RungException e) {
      carrier.close();
      throw e;
    }
  }

  static PodSandbox open(
      SandboxSpec spec,
      PodOptions options,
      Namespace namespace,
      RungContext context,
      ScheduledExecutorService timer)
      throws RungException {
    InitSetup setup = PodInit.setup(spec, PodManifest.CONNECTOR_TASKS);
    PodFiles files = new PodFiles(spec, options.maxTransfer(), context);
    PodMounts mounts;
    try {
      mounts = new PodMounts(spec, files.trees());
    } catch (IOException e) {
      throw notCopied("into the pod", e);
    }
    PodManifest manifest = new PodManifest(Namespace.newPodName(), spec, options, mounts);
    PodSandbox sandbox = null;
    try {
      sandbox = new PodSandbox(manifest, setup, files, namespace, context, timer);
      return sandbox;
    } finally {
      if (sandbox == null) {
        namespace.delete(manifest.name());
      }
    }
  }

  private static RungException explained(
      InitException failure, PodTransport transport, Namespace namespace, PodState pod)
      throws RungException {
    if (InitException.hasCode(failure, InitError.NO_REPORT) && transport.complaint().isEmpty()) {
      namespace.explainLoss(pod);
      return new RungException("the memory limit is too low to start a pod", "Raise it", failure);
    }
    String fix =
        InitException.hasCode(failure, InitError.PROTOCOL)
            ? "Use the init image of this release: " + InitImage.COMMAND
            : "The node needs Linux 5.9 or later, and a runtime that offers seccomp's user"
                + " notifications";
    return new RungException(
        "on the node " + pod.node() + ", the init failed: " + failure.reason(), fix, failure);
  }

  private static RungException notCopied(String direction, IOException cause) {
    String text =
        cause.getClass() == IOException.class || cause instanceof ProtocolException
            ? cause.getMessage()
            : cause.toString();
    return new RungException(
        "the granted files cannot be copied "
            + direction
            + ": "
            + PodInit.printable(String.valueOf(text)),
        "",
        cause);
  }

  String node() {
    return pod.node();
  }

  int landlockAbi() {
    return init.landlockAbi();
  }

  @Override
  public boolean isAlive() {
    return init.isAlive();
  }

  @Override
  public Running start(Launch launch) throws RungException {
    try {
      files.upload(transport);
    } catch (IOException e) {
      throw copyFailure("into the pod", e);
    }
    if (!isAlive()) {
      throw copyFailure("into the pod", new EOFException("the pod has ended"));
    }
    // From here on the tool may have run, so a failure must not come from this method.
    return new PodProcess(init.start(launch));
  }

  private RungException copyFailure(String direction, IOException cause) throws RungException {
    if (cause instanceof EOFException && !killed) {
      explainLoss();
    }
    return notCopied(direction, cause);
  }

  /** Returns only if the tool ran out of memory. */
  private void explainLoss() throws RungException {
    if (!transport.complaint().isEmpty()) {
      throw new RungException(
          "on the node " + pod.node() + ", the pod's connector failed: " + transport.complaint(),
          "");
    }
    namespace.explainLoss(pod);
  }

  @Override
  public void kill() {
    killed = true;
    files.dropGrants();
    init.kill();
  }

  @Override
  public void close() {
    kill();
    namespace.delete(pod.name());
    try {
      init.close();
    } finally {
      transport.close();
    }
  }

  /** The tool, whose writes stay in the pod until {@link #commit} or {@link #checkpoint}. */
  private final class PodProcess implements Running {
    private final Running tool;

    PodProcess(Running tool) {
      this.tool = tool;
    }

    @Override
    public OutputStream stdin() {
      return tool.stdin();
    }

    @Override
    public InputStream stdout() {
      return tool.stdout();
    }

    @Override
    public InputStream stderr() {
      return tool.stderr();
    }

    @Override
    public void signal(int number) {
      tool.signal(number);
    }

    @Override
    public Exit await() throws InterruptedException, RungException {
      Exit exit = tool.await();
      try {
        files.finish(transport);
      } catch (IOException e) {
        if (!killed && !transport.wasLost()) {
          throw copyFailure(BACK, e);
        }
        context.log(
            System.Logger.Level.WARNING,
            "a workspace has lost what was written since its last step: "
                + notCopied(BACK, e).reason());
      }
      if (!exit.equals(Exit.killed()) || !transport.wasLost()) {
        return exit;
      }
      explainLoss();
      return Exit.atLimit(Limit.MEMORY);
    }

    @Override
    public void commit() throws RungException {
      try {
        files.commit(transport);
      } catch (IOException e) {
        throw copyFailure(BACK, e);
      }
    }

    @Override
    public List<String> checkpoint() throws RungException {
      try {
        return files.checkpoint(transport).stream()
            .map(path -> PodInit.printable(path.toString()))
            .toList();
      } catch (IOException e) {
        throw copyFailure(BACK, e);
      }
    }
  }
}
