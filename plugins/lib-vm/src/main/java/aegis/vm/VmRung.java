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
import aegis.spi.Feature;
import aegis.spi.Probe;
import aegis.spi.Rung;
import aegis.spi.RungContext;
import aegis.spi.RungDescriptor;
import aegis.spi.RungException;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;

/**
 * A rung that gives each tool a fresh virtual machine, cloned from one in which nothing has run.
 */
public abstract class VmRung implements Rung {
  /** Starts a monitor, by a boot or from a snapshot. */
  private interface Start {
    GuardProcess monitor(VmResources site) throws IOException, RungException;
  }

  private static final int SEED_BYTES = 32;

  /** Creates the rung. */
  protected VmRung() {}

  /** Starts a descriptor with what all such rungs offer. */
  protected static RungDescriptor.Builder describe(String name, String mechanism) {
    return RungDescriptor.builder(name, mechanism)
        .features(ProbeLaunch.EVERY_LINUX_FEATURE.toArray(Feature[]::new))
        .idleMemory(192L << 20)
        .option("kernel", "a folder with boot/ and lib/modules/, as AEGIS_GUEST_KERNEL names one")
        .option("snapshot", "off, to boot each machine afresh");
  }

  /** Returns the monitor, or says why there can be none here. */
  protected abstract Vmm vmm(RungContext context) throws RungException;

  /** Tells whether the probe must start a machine, though the cache shows that one has run. */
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
      GuestImages guests = new GuestImages(vmm(context), GuestKernel.find(context), context);
      boolean restores = usesSnapshots(context);
      SandboxSpec trial = ProbeLaunch.spec(probe);
      // Every start of a host probes, so a boot and a restore that worked are remembered. The jail
      // can have been forbidden since, and to try that costs a hundredth of a machine.
      NamespaceSandbox.open(trial, context).close();
      if (probesByLaunch(context)) {
        prepare(trial, context).close();
      } else if (restores) {
        guests.requireRestore(() -> prepare(trial, context).close());
      }
      guests.snapshot(GuestSize.of(trial.limits()));
      return probe.withNote("runs " + guests.vmm()).withNote("boots " + guests.kernel().image());
    } catch (RungException e) {
      return UserNamespaces.explain(e, context);
    }
  }

  @Override
  public InitSandbox prepare(SandboxSpec spec, RungContext context) throws RungException {
    Vmm vmm = vmm(context);
    GuestImages guests = new GuestImages(vmm, GuestKernel.find(context), context);
    GuestSize shape = GuestSize.of(spec.limits());
    if (!usesSnapshots(context)) {
      Path image = guests.image();
      return open(spec, shape, guests, site -> vmm.boot(image, site).guard());
    }
    try {
      return restore(spec, shape, guests);
    } catch (RungException e) {
      if (!Thread.currentThread().isInterrupted()) {
        guests.forgetRestore();
      }
      throw e;
    }
  }

  /** Starts a clone. A snapshot from earlier that does not start is made again, once. */
  private static InitSandbox restore(SandboxSpec spec, GuestSize shape, GuestImages guests)
      throws RungException {
    boolean wasCached = guests.hasSnapshot(shape);
    Path snapshot = guests.snapshot(shape);
    try {
      return open(spec, shape, guests, site -> guests.vmm().restore(snapshot, site));
    } catch (VirtualMachine.Dormant e) {
      if (Thread.currentThread().isInterrupted()) {
        throw e;
      }
      if (!wasCached) {
        throw explainRestore(e);
      }
    }
    GuestCache.discard(snapshot);
    Path fresh = guests.snapshot(shape);
    try {
      return open(spec, shape, guests, site -> guests.vmm().restore(fresh, site));
    } catch (VirtualMachine.Dormant e) {
      throw explainRestore(e);
    }
  }

  private static RungException explainRestore(VirtualMachine.Dormant failure) {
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
      SandboxSpec spec, GuestSize shape, GuestImages guests, Start start) throws RungException {
    RungContext context = guests.context();
    return InitSandbox.open(
        spec,
        context,
        holdings -> {
          VmResources site = new VmResources(shape, spec.limits(), context, holdings);
          String seed = seed();
          VirtualMachine.Berth berth = VirtualMachine.Berth.at(site, spec, context);
          VirtualMachine machine;
          try {
            machine = VirtualMachine.await(berth, start.monitor(site), guests.vmm(), context);
          } catch (IOException e) {
            site.checkMonitorExit(guests.vmm());
            throw new VirtualMachine.Dormant(String.valueOf(e.getMessage()), "", e);
          }
          holdings.carriedBy(machine);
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
