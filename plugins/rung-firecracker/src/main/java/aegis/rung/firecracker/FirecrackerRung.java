package aegis.rung.firecracker;

import aegis.linux.CurrentProcess;
import aegis.spi.Probe;
import aegis.spi.RungContext;
import aegis.spi.RungDescriptor;
import aegis.spi.RungException;
import aegis.vm.HostHardware;
import aegis.vm.VmRung;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** A Firecracker microVM, under its own jailer where that can run, and otherwise in our jail. */
public final class FirecrackerRung extends VmRung {
  private final FirecrackerPrograms programs =
      new FirecrackerPrograms(System.getenv().getOrDefault("PATH", ""));

  /** Why a jailer that was found on PATH could not start Firecracker here. */
  private final Map<Path, String> unfit = new ConcurrentHashMap<>();

  @Override
  public RungDescriptor descriptor() {
    return describe("firecracker", "a Firecracker microVM under KVM, in a jail")
        .assurance("tested; trusts KVM, and Firecracker or else its jail")
        .option("firecracker", "the program, by name or path")
        .option("jailer", "its jailer, by name or path, to insist on it; or off")
        .build();
  }

  @Override
  protected FirecrackerVmm vmm(RungContext context) throws RungException {
    HostHardware.here().requireKvm();
    Path program = programs.firecracker(context);
    Optional<Path> jailer = jailer(context);
    if (jailer.isPresent()) {
      programs.requireSameVersion(jailer.get(), program);
    }
    return new FirecrackerVmm(program, jailer);
  }

  /** Returns the jailer to try where the option says nothing. */
  private Optional<Path> unaskedJailer(RungContext context) {
    return context.option("jailer").isEmpty() && CurrentProcess.uid() == 0
        ? programs.jailerOnPath(context)
        : Optional.empty();
  }

  /** Returns that jailer, unless it was found unfit. */
  private Optional<Path> defaultJailer(RungContext context) {
    return unaskedJailer(context).filter(path -> !unfit.containsKey(path));
  }

  private Optional<Path> jailer(RungContext context) throws RungException {
    Optional<String> named = context.option("jailer");
    if (named.isEmpty()) {
      return defaultJailer(context);
    }
    if (named.get().matches("(?i)off|false|no")) {
      return Optional.empty();
    }
    if (CurrentProcess.uid() != 0) {
      throw new RungException(
          "Firecracker's jailer needs root",
          "Run Aegis as root, or leave out the option \"jailer\"");
    }
    return Optional.of(FirecrackerPrograms.namedJailer(context));
  }

  /** The snapshot may be from a host that had powers for the jailer which this one lacks. */
  @Override
  protected boolean probesByLaunch(RungContext context) {
    return defaultJailer(context).isPresent();
  }

  /** Root in a container, for one, lacks the powers that the jailer needs. */
  @Override
  public Probe probe(RungContext context) {
    Probe probe = super.probe(context);
    Optional<Path> found = unaskedJailer(context);
    if (found.isPresent()
        && probe.reason().isPresent()
        && unfit.putIfAbsent(found.get(), probe.reason().get()) == null) {
      probe = super.probe(context);
      if (probe.reason().isPresent()) {
        unfit.remove(found.get());
      }
    }
    String why = found.map(unfit::get).orElse(null);
    return why == null ? probe : probe.withNote("its jailer cannot run here: " + why);
  }
}
