package aegis.rung.container;

import aegis.api.Limit;
import aegis.api.Limits;
import aegis.init.ExternalMessages;
import aegis.init.InitError;
import aegis.init.InitException;
import aegis.init.InitSandbox;
import aegis.init.InitSetup;
import aegis.init.LimitEnforcement;
import aegis.init.PackedProgram;
import aegis.init.RootLayout;
import aegis.linux.ScratchFolder;
import aegis.linux.StaleResources;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import aegis.spi.SandboxSpec;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * Has a container engine run the init in the operator's image, with the same hardening as an OCI
 * bundle.
 */
final class ImageSandbox {
  private static final String INIT = "/.init";

  private ImageSandbox() {}

  static InitSandbox open(SandboxSpec spec, InitSetup guest, RungContext context)
      throws RungException {
    ContainerEngine engine = ContainerEngine.of(context);
    String image = spec.image().orElseThrow();
    String name = StaleResources.newName();
    RootLayout layout = new RootLayout(spec);
    List<String> command = new ArrayList<>(List.of(engine.program().toString(), "run"));
    Collections.addAll(
        command,
        "--name=" + name,
        "--rm",
        "--interactive",
        "--pull=never",
        "--log-driver=none",
        "--no-healthcheck",
        "--sig-proxy=false",
        "--init=false",
        "--network=none",
        // The init listens as the name server, and on granted ports, with no capability.
        "--sysctl=net.ipv4.ip_unprivileged_port_start=0",
        "--ipc=private",
        "--read-only",
        "--cap-drop=ALL",
        "--security-opt=no-new-privileges",
        // Otherwise SELinux would hide the grants, unless the user's files were relabelled.
        "--security-opt=label=disable",
        "--hostname=" + InitSetup.HOSTNAME,
        "--user=" + engine.user(),
        "--entrypoint=" + INIT);
    if (engine.isPodman()) {
      Collections.addAll(
          command,
          "--read-only-tmpfs=false",
          "--image-volume=ignore",
          "--http-proxy=false",
          "--systemd=false",
          "--ulimit=host");
    }
    command.addAll(limits(new LimitEnforcement(spec).addReadBack(guest, layout.scratch())));
    command.add(ImageMounts.bind(PackedProgram.init(context).file().toString(), INIT, false));
    try {
      return InitSandbox.open(
          spec,
          context,
          resources -> {
            Path scratch = resources.hold(ScratchFolder.in(context.cache())).path();
            command.addAll(ImageMounts.flags(spec, engine, guest, scratch));
            Path resolver = scratch.resolve("resolver");
            Files.writeString(resolver, RootLayout.RESOLVER);
            command.add(ImageMounts.bind(resolver.toString(), "/etc/resolv.conf", false));
            command.add(image);
            resources.killThroughEngine(() -> engine.remove(name));
            return List.of(InitSetup.engine().run(command), guest);
          });
    } catch (RungException e) {
      if (InitException.hasOutput(e, ExternalMessages::reportsMissingImage)) {
        throw new RungException(
            "the image " + image + " is not on this machine, and Aegis downloads nothing",
            "Fetch it: aegis image pull " + image + ", or " + engine.program() + " pull " + image,
            e);
      }
      if (InitException.hasCode(e, InitError.ADDRESS)) {
        throw new RungException(
            "a tool in an engine's image cannot be granted a literal address other than loopback's",
            "Grant the host by its name, or add the image to the store with aegis image pull",
            e);
      }
      throw e;
    }
  }

  private static List<String> limits(Limits limits) {
    List<String> flags = new ArrayList<>();
    limits
        .memory()
        .ifPresent(n -> Collections.addAll(flags, "--memory=" + n, "--memory-swap=" + n));
    flags.add("--pids-limit=" + limits.processes().orElse(-1));
    limits.cpus().ifPresent(cores -> flags.add("--cpus=" + limits.describe(Limit.CPUS)));
    return flags;
  }
}
