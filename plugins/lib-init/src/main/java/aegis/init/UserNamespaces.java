package aegis.init;

import static java.util.Objects.requireNonNull;

import aegis.linux.CurrentProcess;
import aegis.linux.KernelFiles;
import aegis.spi.Probe;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/** Explains why a trial launch could not use namespaces. */
public final class UserNamespaces {
  private static final int ENOSYS = 38;
  private static final String OR_USE_LANDLOCK =
      ". Or name the rung process-landlock, which needs no namespaces and hides less";

  private UserNamespaces() {}

  /** Returns the probe result, with advice, for a rung whose trial launch failed in this way. */
  public static Probe explain(RungException failure, RungContext context) {
    String reason = failure.reason();
    if (lacksSystemCall(failure)) {
      return Probe.unusable(reason, "It needs Linux 5.14 or later" + OR_USE_LANDLOCK);
    }
    if (!wereRefused(failure)) {
      return Probe.unusable(
          reason, failure.fix().isEmpty() ? "Fix that, or choose another rung" : failure.fix());
    }
    String refused = "user namespaces are refused (" + reason + ")";
    if (CurrentProcess.isFiltered() && isInsideAegis()) {
      return Probe.unusable(
          "Aegis is running inside one of its own sandboxes, where no tool may make namespaces",
          "Run the command directly: the outer sandbox already confines it" + OR_USE_LANDLOCK);
    }
    if (CurrentProcess.isFiltered()) {
      return Probe.unusable(
          refused + ", here by a container's or a service's own confinement",
          "Start this container with --security-opt seccomp=unconfined --security-opt"
              + " apparmor=unconfined --security-opt systempaths=unconfined"
              + OR_USE_LANDLOCK);
    }
    if (sysctl("kernel/apparmor_restrict_unprivileged_userns").equals("1")) {
      return Probe.unusable(refused + ", here by AppArmor", appArmorFix(context) + OR_USE_LANDLOCK);
    }
    if (sysctl("user/max_user_namespaces").equals("0")) {
      return Probe.unusable(refused, "Raise the sysctl user.max_user_namespaces" + OR_USE_LANDLOCK);
    }
    if (sysctl("kernel/unprivileged_userns_clone").equals("0")) {
      return Probe.unusable(refused, "Set kernel.unprivileged_userns_clone to 1" + OR_USE_LANDLOCK);
    }
    return Probe.unusable(refused, "Run Aegis outside any chroot or sandbox" + OR_USE_LANDLOCK);
  }

  /** Each sandbox with a root of its own has this folder. */
  private static boolean isInsideAegis() {
    return Files.isDirectory(Path.of(SandboxSpec.builder().build().home()));
  }

  private static boolean lacksSystemCall(RungException failure) {
    return (failure instanceof InitException init && init.errno() == ENOSYS)
        || InitException.hasOutput(failure, ExternalMessages::reportsMissingSystemCall);
  }

  private static boolean wereRefused(RungException failure) {
    return InitException.hasCode(failure, InitError.NAMESPACES)
        || InitException.hasOutput(failure, ExternalMessages::reportsRefusedNamespaces);
  }

  private static String sysctl(String name) {
    return KernelFiles.readOrEmpty(Path.of("/proc/sys", name));
  }

  /**
   * The profile names a path that only root can write. Otherwise any program could be put there and
   * get the permission.
   */
  static String appArmorFix(RungContext context) {
    Path profile = context.cache().resolve("aegis.apparmor");
    try (InputStream in =
        requireNonNull(UserNamespaces.class.getResourceAsStream("aegis.apparmor"))) {
      Files.copy(in, profile, StandardCopyOption.REPLACE_EXISTING);
      return "Allow them for Aegis's init alone: sudo install -D -t %s '%s' && sudo install -m 644 '%s' /etc/apparmor.d/aegis && sudo apparmor_parser -r /etc/apparmor.d/aegis"
          .formatted(PackedProgram.INSTALLED, PackedProgram.init(context).file(), profile);
    } catch (IOException | RungException e) {
      return "Make room in " + context.cache() + ", and ask again for the AppArmor profile";
    }
  }
}
