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

/**
 * A Firecracker microVM. It runs under Firecracker's jailer where possible, and otherwise in
 * Aegis's jail.
 */
public final class FirecrackerRung extends VmRung {
  private final FirecrackerPrograms programs =
      new FirecrackerPrograms(System.getenv().getOrDefault("PATH", ""));

  /** Why a jailer that was found on PATH could not start Firecracker here. */
  private final Map<Path, String> jailerFailures = new ConcurrentHashMap<>();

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
    HostHardware.current().requireKvm();
    Path program = programs.firecracker(context);
    Optional<Path> jailer = jailer(context);
    if (jailer.isPresent()) {
      programs.requireSameVersion(jailer.get(), program);
    }
    return new FirecrackerVmm(program, jailer);
  }

  /** Returns the jailer on PATH, if Aegis runs as root and the "jailer" option is not set. */
  private Optional<Path> discoveredJailer(RungContext context) {
    return context.option("jailer").isEmpty() && CurrentProcess.uid() == 0
        ? programs.jailerOnPath(context)
        : Optional.empty();
  }

  /** Returns the discovered jailer, unless it has failed a probe. */
  private Optional<Path> defaultJailer(RungContext context) {
    return discoveredJailer(context).filter(path -> !jailerFailures.containsKey(path));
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

  /**
   * The cached snapshot may come from a host that had privileges for the jailer which this one
   * lacks.
   */
  @Override
  protected boolean probesByLaunch(RungContext context) {
    return defaultJailer(context).isPresent();
  }

  /**
   * Probes again without a discovered jailer if the probe fails with it. For example, root in a
   * container lacks the privileges that the jailer needs.
   */
  @Override
  public Probe probe(RungContext context) {
    Probe probe = super.probe(context);
    Optional<Path> found = discoveredJailer(context);
    if (found.isPresent()
        && probe.reason().isPresent()
        && jailerFailures.putIfAbsent(found.get(), probe.reason().get()) == null) {
      probe = super.probe(context);
      if (probe.reason().isPresent()) {
        jailerFailures.remove(found.get());
      }
    }
    String failure = found.map(jailerFailures::get).orElse(null);
    return failure == null ? probe : probe.withNote("its jailer cannot run here: " + failure);
  }
}
