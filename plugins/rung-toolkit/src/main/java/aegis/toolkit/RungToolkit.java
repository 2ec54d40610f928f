package aegis.toolkit;

import aegis.init.InitSandbox;
import aegis.init.LaunchedSandbox;
import aegis.init.LimitEnforcement;
import aegis.init.NamespaceSandbox;
import aegis.init.PackedProgram;
import aegis.init.ProbeLaunch;
import aegis.init.RungPrograms;
import aegis.init.UserNamespaces;
import aegis.linux.LinuxSyscalls;
import aegis.spi.Feature;
import aegis.spi.Probe;
import aegis.spi.Rung;
import aegis.spi.RungContext;
import aegis.spi.RungDescriptor;
import aegis.spi.RungException;
import aegis.spi.Sandbox;
import aegis.spi.SandboxSpec;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Implements each method of a {@link Rung} that runs Linux programs on the host's kernel. The rung
 * supplies a {@link Launcher}. The toolkit builds the tool's root, applies the limits, Landlock and
 * seccomp, carries the streams, signals and granted connections, and frees everything afterwards.
 *
 * <pre>{@code
 * public RungDescriptor descriptor() {
 *   return RungToolkit.descriptor("mine", "my sandbox, Landlock and seccomp").build();
 * }
 *
 * public Probe probe(RungContext context) {
 *   return RungToolkit.probe(this, context);
 * }
 *
 * public Sandbox prepare(SandboxSpec spec, RungContext context) throws RungException {
 *   Path program = RungToolkit.findProgram(context, "program", "my-package", "my-sandbox");
 *   return RungToolkit.prepare(
 *       spec, context, launch -> List.of("" + program, "--root=" + launch.root(), launch.init()));
 * }
 * }</pre>
 *
 * <p>All methods are safe for concurrent use.
 */
public final class RungToolkit {
  private RungToolkit() {}

  /**
   * Starts a descriptor with each feature that the toolkit implements. A rung gains those of later
   * releases without a rebuild.
   *
   * @param name the rung's name in a config
   * @param mechanism a few words on what does the confining
   * @param lacking the features that do not work under this mechanism
   */
  public static RungDescriptor.Builder descriptor(
      String name, String mechanism, Feature... lacking) {
    List<Feature> features = new ArrayList<>(ProbeLaunch.EVERY_LINUX_FEATURE);
    features.removeAll(List.of(lacking));
    return RungDescriptor.builder(name, mechanism).features(features.toArray(new Feature[0]));
  }

  /**
   * Probes a rung by preparing and closing one sandbox. The result says how each limit is enforced
   * here, which features this machine rules out, or why the rung is unusable and how to fix that.
   *
   * @param rung a rung whose {@code prepare} uses this class
   */
  public static Probe probe(Rung rung, RungContext context) {
    CompletableFuture<?> unpacking = PackedProgram.unpackInitAhead(context);
    Probe expected = LimitEnforcement.describe(Probe.usable(), true);
    try (Sandbox trial = rung.prepare(ProbeLaunch.spec(expected), context)) {
      // A rung may wrap the sandbox. Asking the kernel loads native code, which slows the start.
      int landlockAbi =
          trial instanceof InitSandbox own
              ? own.landlockAbi()
              : Math.max(0, LinuxSyscalls.landlockAbi());
      return ProbeLaunch.onHostKernel(expected, landlockAbi, true);
    } catch (RungException e) {
      return UserNamespaces.explain(e, context);
    } finally {
      unpacking.join();
    }
  }

  /**
   * Prepares a sandbox whose init the launcher's command starts. When this returns, the tool's
   * process is confined, and waits only for its command.
   *
   * @throws RungException if the command fails, or confines less than {@link Launcher} demands.
   *     Nothing is left behind.
   */
  public static Sandbox prepare(SandboxSpec spec, RungContext context, Launcher launcher)
      throws RungException {
    requireRoot(spec);
    return LaunchedSandbox.open(
        spec,
        context,
        (root, descriptors) -> checked(launcher.command(new InitLaunch(root, descriptors))));
  }

  /**
   * Prepares a sandbox with no launcher, in which the init makes the namespaces itself. This is the
   * {@code process} rung's sandbox. It suits a rung that only changes the spec or the launch.
   *
   * @throws RungException if the sandbox cannot be made. Nothing is left behind.
   */
  public static Sandbox prepare(SandboxSpec spec, RungContext context) throws RungException {
    requireRoot(spec);
    return NamespaceSandbox.open(spec, context);
  }

  /**
   * Returns the absolute path of the program that an option names, or else of the first of the
   * default names that is on {@code PATH} or in {@code /usr/sbin}.
   *
   * @param option the key of an option that the rung has declared
   * @param debianPackage the package to suggest if no program is found
   * @throws RungException if there is none, with the fix
   */
  public static Path findProgram(
      RungContext context, String option, String debianPackage, String... defaultNames)
      throws RungException {
    return RungPrograms.find(context, option, debianPackage, defaultNames);
  }

  private static void requireRoot(SandboxSpec spec) throws RungException {
    if (spec.image().isPresent() && spec.imageRoot().isEmpty()) {
      throw new RungException(
          "the image " + spec.image().get() + " is not in the store",
          "Fetch it: aegis image pull " + spec.image().get());
    }
  }

  private static List<String> checked(List<String> command) throws RungException {
    if (command.isEmpty() || !command.get(0).startsWith("/")) {
      throw new RungException(
          "the launcher's command " + command + " does not start with an absolute path",
          "In the rung, take the path from RungToolkit.findProgram");
    }
    // The init's setup separates its words by NUL.
    if (String.join("", command).indexOf('\0') >= 0) {
      throw new RungException("the launcher's command contains a NUL", "Correct the rung");
    }
    return command;
  }
}
