package aegis.rung.container;

import aegis.init.InitSetup;
import aegis.init.RootLayout;
import aegis.init.ShownLimits;
import aegis.oci.OciBundle;
import aegis.spi.Feature;
import aegis.spi.Probe;
import aegis.spi.Rung;
import aegis.spi.RungContext;
import aegis.spi.RungDescriptor;
import aegis.spi.RungException;
import aegis.spi.Sandbox;
import aegis.spi.SandboxSpec;
import aegis.toolkit.InitLaunch;
import aegis.toolkit.RungToolkit;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/**
 * An OCI container: by runc or crun over the host's programs or a stored image, or by an engine.
 */
public final class ContainerRung implements Rung {
  @Override
  public RungDescriptor descriptor() {
    return RungToolkit.descriptor("container", "an OCI runtime, Landlock and seccomp")
        .assurance("tested; trusts all of the host's kernel, and the runtime")
        .features(Feature.ENGINE_IMAGES)
        .option("runtime", "runc or crun, by name or path; by default the first on PATH")
        .option(
            "engine", "podman or docker, by name or path, for an image that is not in the store")
        .build();
  }

  @Override
  public Probe probe(RungContext context) {
    Probe probe = RungToolkit.probe(this, context);
    if (probe.reason().isPresent()) {
      return probe;
    }
    try {
      probe = probe.withNote("runs " + runtime(context));
    } catch (RungException e) {
      return Probe.unusable(e.reason(), e.fix());
    }
    try {
      return probe.withNote(
          "images that are not in the store run in " + ContainerEngine.program(context));
    } catch (RungException e) {
      return probe.without(Feature.ENGINE_IMAGES, e.reason() + ". " + e.fix());
    }
  }

  private static Path runtime(RungContext context) throws RungException {
    return RungToolkit.findProgram(context, "runtime", "runc", "runc", "crun");
  }

  @Override
  public Sandbox prepare(SandboxSpec spec, RungContext context) throws RungException {
    RootLayout layout = new RootLayout(spec);
    if (spec.image().isPresent() && spec.imageRoot().isEmpty()) {
      return ImageSandbox.open(spec, engineGuest(spec, layout), context);
    }
    Path runtime = runtime(context);
    return RungToolkit.prepare(spec, context, launch -> command(runtime, launch, layout));
  }

  private static List<String> command(Path runtime, InitLaunch launch, RootLayout layout)
      throws IOException {
    OciBundle bundle = new OciBundle(launch.scratch(), launch.root(), layout.hasWritableRoot());
    // Given a /dev, the runtime adds no device of its own.
    bundle.declare("/dev", "rbind");
    bundle.separateUser();
    boolean crun = runtime.toFile().getName().contains("crun");
    if (crun) {
      // crun 1.8 treats rbind as bind, so each mount below /dev is declared separately.
      layout.leaveSharedMemoryToRuntime();
      layout.mountsInDev().forEach(path -> bundle.declare(path, "rbind"));
    }
    return bundle.write(
        runtime,
        List.of(crun ? "--cgroup-manager=disabled" : "--rootless=true"),
        List.of("--no-new-keyring", "--preserve-fds", "" + launch.extraDescriptors()));
  }

  /**
   * An engine's own seccomp filter would refuse the calls by which the init changes the tool's id
   * and connects for it, so this setup asks for neither.
   */
  private static InitSetup engineGuest(SandboxSpec spec, RootLayout layout) {
    InitSetup guest = InitSetup.guest().network(spec.network());
    layout.addTool(guest);
    layout.addRules(guest);
    new ShownLimits(spec).addAnswers(guest);
    return layout.hasGrantedFolders() ? guest.hostSocketsInSight() : guest;
  }
}
