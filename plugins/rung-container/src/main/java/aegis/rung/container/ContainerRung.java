package aegis.rung.container;

import aegis.init.InitSandbox;
import aegis.init.InitSetup;
import aegis.init.LimitEnforcement;
import aegis.init.ProbeLaunch;
import aegis.init.RootLayout;
import aegis.init.RungPrograms;
import aegis.init.ShownLimits;
import aegis.init.UserNamespaces;
import aegis.linux.Cgroup;
import aegis.oci.OciBundle;
import aegis.spi.Feature;
import aegis.spi.Probe;
import aegis.spi.Rung;
import aegis.spi.RungContext;
import aegis.spi.RungDescriptor;
import aegis.spi.RungException;
import aegis.spi.SandboxSpec;
import java.nio.file.Path;
import java.util.List;

/**
 * An OCI container: by runc or crun over the host's programs or a stored image, or by an engine.
 */
public final class ContainerRung implements Rung {
  @Override
  public RungDescriptor descriptor() {
    return RungDescriptor.builder("container", "an OCI runtime, Landlock and seccomp")
        .assurance("tested; trusts all of the host's kernel, and the runtime")
        .features(ProbeLaunch.EVERY_LINUX_FEATURE.toArray(Feature[]::new))
        .features(Feature.ENGINE_IMAGES)
        .option("runtime", "runc or crun, by name or path; by default the first on PATH")
        .option(
            "engine", "podman or docker, by name or path, for an image that is not in the store")
        .build();
  }

  @Override
  public Probe probe(RungContext context) {
    Probe probe = LimitEnforcement.describe(Probe.usable(), true);
    try (InitSandbox trial = prepare(ProbeLaunch.spec(probe), context)) {
      probe =
          ProbeLaunch.onHostKernel(probe, trial.landlockAbi(), true)
              .withNote("runs " + runtime(context));
    } catch (RungException e) {
      return UserNamespaces.explain(e, context);
    }
    try {
      return probe.withNote(
          "images that are not in the store run in " + ContainerEngine.program(context));
    } catch (RungException e) {
      return probe.without(Feature.ENGINE_IMAGES, e.reason() + ". " + e.fix());
    }
  }

  private static Path runtime(RungContext context) throws RungException {
    return RungPrograms.find(context, "runtime", "runc", "runc", "crun");
  }

  @Override
  public InitSandbox prepare(SandboxSpec spec, RungContext context) throws RungException {
    RootLayout layout = new RootLayout(spec);
    InitSetup guest = InitSetup.guest().network(spec.network());
    layout.addTool(guest);
    layout.addRules(guest);
    ShownLimits shown = new ShownLimits(spec);
    shown.addAnswers(guest);
    if (layout.hasGrantedFolders()) {
      guest.hostSocketsInSight();
    }
    if (spec.image().isPresent() && spec.imageRoot().isEmpty()) {
      return ImageSandbox.open(spec, guest, context);
    }
    // An engine's own seccomp filter would refuse the system calls that these two need.
    guest.asOrdinaryUser();
    if (layout.hasGrantedFolders()) {
      guest.connectForTool();
    }
    Path runtime = runtime(context);
    LimitEnforcement enforcement = new LimitEnforcement(spec);
    enforcement.addFallbacks(guest, layout.scratch());
    // If the guard mounted it too, it would be listed twice, which confuses Chromium's launcher.
    boolean ownShm = layout.leaveSharedMemoryToRuntime();
    return InitSandbox.open(
        spec,
        context,
        resources -> {
          OciBundle bundle = new OciBundle(layout, context, resources);
          // Given a /dev, the runtime adds no device of its own.
          bundle.declare("/dev", "rbind");
          if (ownShm) {
            bundle.declareTmpfs(RootLayout.SHARED_MEMORY, layout.scratchOptions());
          }
          bundle.mask(RootLayout.MASKED);
          if (shown.meminfo().isPresent()) {
            bundle.cover(ShownLimits.MEMINFO, shown.meminfo().get());
          }
          bundle.separateUser();
          Cgroup cgroup = resources.cgroup(enforcement.withInit());
          LimitEnforcement.joinFromInside(cgroup, bundle.guard(), guest);
          boolean crun = runtime.toFile().getName().contains("crun");
          if (crun) {
            // crun 1.8 refuses to start if both cgroup versions are mounted, even with cgroups
            // disabled.
            bundle.guard().hideOutside("/sys/fs/cgroup/unified");
            // It also treats rbind as bind, so each mount below /dev is declared separately.
            layout.mountsInDev().forEach(path -> bundle.declare(path, "rbind"));
          }
          return List.of(
              bundle.runWith(
                  runtime,
                  List.of(crun ? "--cgroup-manager=disabled" : "--rootless=true"),
                  List.of("--no-new-keyring", "--preserve-fds", "" + cgroup.joinFiles().size())),
              guest);
        });
  }
}
