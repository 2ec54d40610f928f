package aegis.rung.sel4;

import aegis.api.Limit;
import aegis.api.Limits;
import aegis.init.LimitEnforcement;
import aegis.init.UserNamespaces;
import aegis.linux.CgroupFactory;
import aegis.spi.Feature;
import aegis.spi.Probe;
import aegis.spi.Rung;
import aegis.spi.RungContext;
import aegis.spi.RungDescriptor;
import aegis.spi.RungException;
import aegis.spi.Sandbox;
import aegis.spi.SandboxSpec;
import java.nio.file.Path;

/**
 * Runs one static aarch64 Linux program in its own Microkit protection domain, on a new machine.
 */
public final class Sel4Rung implements Rung {
  private static final Limits PROBE_LIMITS = Limits.unset().withMemory(64L << 20);

  /** Called by the host. */
  public Sel4Rung() {}

  @Override
  public RungDescriptor descriptor() {
    return RungDescriptor.builder("sel4", "an seL4 protection domain, emulated by QEMU")
        .assurance("tested; seL4's proofs do not cover this configuration")
        .machine("aarch64")
        .features(
            Feature.FILE_GRANTS,
            Feature.NESTED_GRANTS,
            Feature.STAGED_WRITES,
            Feature.HIDDEN_FILES,
            Feature.HIDDEN_PROCESSES,
            Feature.PRIVATE_TMP,
            Feature.SESSIONS,
            Feature.MEMORY_LIMIT,
            Feature.PROCESS_LIMIT,
            Feature.CPU_LIMIT)
        .option(Sel4Toolchain.SDK, "the folder of the Microkit SDK (default: $MICROKIT_SDK)")
        .option(Sel4Toolchain.QEMU, "the emulator (default: qemu-system-aarch64)")
        .option(
            Sel4Toolchain.COMPILER,
            "the GCC that builds the image (default: aarch64-linux-gnu-gcc)")
        .build();
  }

  @Override
  public Probe probe(RungContext context) {
    try {
      Sel4Toolchain tools = Sel4Toolchain.find(context);
      Path image = SystemImage.of(tools, context);
      try (Sel4Machine machine = Sel4Machine.powerOn(tools.qemu(), image, PROBE_LIMITS, context)) {
        machine.awaitBoot();
      }
      Probe probe =
          Probe.usable()
              .withNote(
                  "Microkit "
                      + tools.sdk().version()
                      + " in software emulation, which is for development")
              .withNote(
                  "runs one static aarch64 program: no fork, threads, pipes, signal handlers or"
                      + " network")
              .withNote("memory is limited by the size of the machine's RAM");
      return CgroupFactory.here().enforces(Limit.CPUS)
          ? probe
          : probe.without(
              Feature.CPU_LIMIT, "No cpu cgroup is delegated. " + LimitEnforcement.DELEGATE);
    } catch (RungException e) {
      return e.fix().isEmpty()
          ? UserNamespaces.explain(e, context)
          : Probe.unusable(e.reason(), e.fix());
    }
  }

  @Override
  public Sandbox prepare(SandboxSpec spec, RungContext context) throws RungException {
    Sel4Toolchain tools = Sel4Toolchain.find(context);
    Sel4Machine machine =
        Sel4Machine.powerOn(tools.qemu(), SystemImage.of(tools, context), spec.limits(), context);
    try {
      machine.awaitBoot();
      return new Sel4Sandbox(machine, spec, context);
    } catch (RungException | RuntimeException e) {
      machine.close();
      throw e;
    }
  }
}
