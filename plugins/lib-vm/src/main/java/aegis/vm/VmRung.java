package aegis.vm;

import aegis.init.GuardProcess;
import aegis.init.InitSandbox;
import aegis.init.InitSetup;
import aegis.init.LimitEnforcement;
import aegis.init.NamespaceSandbox;
import aegis.init.ProbeLaunch;
import aegis.init.RootLayout;
import aegis.init.UserNamespaces;
import aegis.linux.CurrentProcess;
import aegis.spi.Probe;
import aegis.spi.Rung;
import aegis.spi.RungContext;
import aegis.spi.RungDescriptor;
import aegis.spi.RungException;
import aegis.spi.SandboxSpec;
import aegis.toolkit.RungToolkit;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;

/**
 * A rung that gives each tool a new virtual machine, restored from a snapshot in which no tool has
 * run.
 */
public abstract class VmRung implements Rung {
  /** Starts a monitor, by a boot or from a snapshot. */
  private interface MonitorStarter {
    GuardProcess start(VmResources resources) throws IOException, RungException;
  }

  private static final int SEED_BYTES = 32;

  /** Creates the rung. */
  protected VmRung() {}

  /** Returns a descriptor builder with the features and options that all VM rungs share. */
  protected static RungDescriptor.Builder describe(String name, String mechanism) {
    return RungToolkit.descriptor(name, mechanism)
        .idleMemory(192L << 20)
        .option("kernel", "a folder with boot/ and lib/modules/, as AEGIS_GUEST_KERNEL names one")
        .option("snapshot", "off, to boot each machine afresh");
  }

  /** Returns the monitor, or throws if it is not usable on this host. */
  protected abstract Vmm vmm(RungContext context) throws RungException;

  /** Returns whether the probe must start a machine even if the cache records that one has run. */
  protected boolean probesByLaunch(RungContext context) {
    return false;
  }

  @Override
  public Probe probe(RungContext context) {
    Probe probe =
        LimitEnforcement.describeOwnKernel(
            Probe.usable(), "limited by the guest's kernel, and by the size of the machine");
    try {
      if (!CurrentProcess.machine().equals("x86_64")) {
        throw new RungException("its guests are made only for x86-64 hosts", "Choose another rung");
      }
      GuestImages images = new GuestImages(vmm(context), GuestKernel.find(context), context);
      boolean restores = usesSnapshots(context);
      SandboxSpec probeSpec = ProbeLaunch.spec(probe);
      // Every host probes when it starts, so a successful boot and restore are cached. The jail is
      // always tried: it may have been forbidden since, and it costs a hundredth as much as a
      // machine.
      NamespaceSandbox.open(probeSpec, context).close();
      if (probesByLaunch(context)) {
        prepare(probeSpec, context).close();
      } else if (restores) {
        images.requireRestore(() -> prepare(probeSpec, context).close());
      }
      images.snapshot(GuestSize.of(probeSpec.limits()));
      return probe.withNote("runs " + images.vmm()).withNote("boots " + images.kernel().image());
    } catch (RungException e) {
      return UserNamespaces.explain(e, context);
    }
  }

  @Override
  public InitSandbox prepare(SandboxSpec spec, RungContext context) throws RungException {
    Vmm vmm = vmm(context);
    GuestImages images = new GuestImages(vmm, GuestKernel.find(context), context);
    GuestSize size = GuestSize.of(spec.limits());
    if (!usesSnapshots(context)) {
      Path image = images.image();
      return open(spec, size, images, resources -> vmm.boot(image, resources).guard());
    }
    try {
      return restore(spec, size, images);
    } catch (RungException e) {
      if (!Thread.currentThread().isInterrupted()) {
        images.forgetRestore();
      }
      throw e;
    }
  }

  /**
   * Restores a machine. If a cached snapshot fails to start, takes a new one and tries once more.
   */
  private static InitSandbox restore(SandboxSpec spec, GuestSize size, GuestImages images)
      throws RungException {
    boolean wasCached = images.hasSnapshot(size);
    Path snapshot = images.snapshot(size);
    try {
      return open(spec, size, images, resources -> images.vmm().restore(snapshot, resources));
    } catch (VirtualMachine.GuestStartException e) {
      if (Thread.currentThread().isInterrupted()) {
        throw e;
      }
      if (!wasCached) {
        throw explainRestore(e);
      }
    }
    GuestCache.discard(snapshot);
    Path fresh = images.snapshot(size);
    try {
      return open(spec, size, images, resources -> images.vmm().restore(fresh, resources));
    } catch (VirtualMachine.GuestStartException e) {
      throw explainRestore(e);
    }
  }

  private static RungException explainRestore(VirtualMachine.GuestStartException failure) {
    return new RungException(
        "a new snapshot cannot be restored: " + failure.reason(),
        failure.fix().isEmpty()
            ? "Set the option \"snapshot\" to off, to boot each machine afresh"
            : failure.fix(),
        failure);
  }

  private static boolean usesSnapshots(RungContext context) throws RungException {
    String value = context.option("snapshot").orElse("on");
    return switch (value.toLowerCase(Locale.ROOT)) {
      case "on", "true", "yes" -> true;
      case "off", "false", "no" -> false;
      default ->
          throw new RungException(
              "the option \"snapshot\" is \"" + value + "\"", "Write on or off");
    };
  }

  private static InitSandbox open(
      SandboxSpec spec, GuestSize size, GuestImages images, MonitorStarter starter)
      throws RungException {
    RungContext context = images.context();
    return InitSandbox.open(
        spec,
        context,
        sandboxResources -> {
          VmResources resources = new VmResources(size, spec.limits(), context, sandboxResources);
          String seed = seed();
          VirtualMachine.Endpoints endpoints =
              VirtualMachine.Endpoints.open(resources, spec, context);
          VirtualMachine machine;
          try {
            machine =
                VirtualMachine.await(endpoints, starter.start(resources), images.vmm(), context);
          } catch (IOException e) {
            resources.checkMonitorExit(images.vmm());
            throw new VirtualMachine.GuestStartException(String.valueOf(e.getMessage()), "", e);
          }
          sandboxResources.carriedBy(machine);
          machine.go();
          InitSetup setup = InitSetup.machine(Instant.now(), seed).network(spec.network());
          new RootLayout(spec).addInGuest(setup);
          new LimitEnforcement(spec).addInGuest(setup);
          return List.of(setup);
        });
  }

  private static String seed() throws IOException {
    try (InputStream random = Files.newInputStream(Path.of("/dev/urandom"))) {
      return HexFormat.of().formatHex(random.readNBytes(SEED_BYTES));
    }
  }
}
