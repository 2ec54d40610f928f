package aegis.rung.process;

import aegis.init.InitError;
import aegis.init.InitException;
import aegis.init.InitSandbox;
import aegis.init.InitSetup;
import aegis.init.LimitEnforcement;
import aegis.init.ProbeLaunch;
import aegis.init.RootLayout;
import aegis.init.ShownLimits;
import aegis.linux.LinuxSyscalls;
import aegis.linux.ScratchFolder;
import aegis.spi.Feature;
import aegis.spi.FileGrant;
import aegis.spi.Probe;
import aegis.spi.Rung;
import aegis.spi.RungContext;
import aegis.spi.RungDescriptor;
import aegis.spi.RungException;
import aegis.spi.SandboxSpec;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * Landlock and seccomp alone, for hosts that refuse user namespaces. The tool cannot open what was
 * not granted, but it can learn that it is there. It has no network at all, not even loopback.
 */
public final class LandlockRung implements Rung {
  /**
   * Files that language runtimes read to size their heaps and thread pools. The rest of /proc
   * reveals other processes.
   */
  private static final List<String> HARDWARE_FILES =
      List.of("/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu");

  private static final String GIT_CONFIG = "/etc/gitconfig";

  @Override
  public RungDescriptor descriptor() {
    return RungDescriptor.builder("process-landlock", "Landlock and seccomp, without namespaces")
        .assurance("tested; trusts all of the host's kernel")
        .idleMemory(4L << 20)
        .features(
            Feature.SYSTEM_PROGRAMS,
            Feature.FILE_GRANTS,
            Feature.FILE_LOCKS,
            Feature.SESSIONS,
            Feature.SIGNALS,
            Feature.MEMORY_LIMIT,
            Feature.PROCESS_LIMIT,
            Feature.CPU_LIMIT,
            Feature.HOME_LINKS,
            Feature.TRACE,
            Feature.JOINED_OUTPUT,
            Feature.VISIBLE_LIMITS,
            Feature.UNIX_SOCKETS,
            Feature.ACCESS_REPORTS,
            Feature.VOLUMES)
        .build();
  }

  @Override
  public Probe probe(RungContext context) {
    Probe expected =
        LimitEnforcement.describe(Probe.usable(), false)
            .withNote("a tool can learn the names and sizes of the host's files, but not read them")
            .withNote("a tool's HOME and TMPDIR lie in the state folder, and have no size limit");
    try (InitSandbox trial = prepare(ProbeLaunch.spec(expected), context)) {
      return ProbeLaunch.onHostKernel(expected, trial.landlockAbi(), false);
    } catch (RungException e) {
      return Probe.unusable(
          e.reason(), InitException.hasCode(e, InitError.LANDLOCK) ? landlockFix() : e.fix());
    }
  }

  private static String landlockFix() {
    return switch (LinuxSyscalls.landlockAbi()) {
      case LinuxSyscalls.LANDLOCK_DISABLED ->
          "Add landlock to the kernel's lsm= parameter, and reboot";
      case 0 -> "Use a kernel with Landlock, and in a container, Docker 23 or later";
      default -> "Use Linux 5.19 or later";
    };
  }

  @Override
  public InitSandbox prepare(SandboxSpec spec, RungContext context) throws RungException {
    InitSetup setup = InitSetup.bare().startIn(spec.workingDirectory());
    for (FileGrant file : spec.files()) {
      if (file.isWritable()) {
        setup.mayWrite(file.path());
      } else {
        setup.mayRead(file.path());
      }
    }
    HARDWARE_FILES.stream().filter(path -> Files.isReadable(Path.of(path))).forEach(setup::mayRead);
    RootLayout.DEVICES.forEach(setup::mayUseDevice);
    LimitEnforcement enforcement = new LimitEnforcement(spec);
    enforcement.addFallbacks(setup, List.of());
    new ShownLimits(spec).addAnswers(setup);
    return InitSandbox.open(
        spec,
        context,
        resources -> {
          Path scratch = resources.hold(ScratchFolder.in(context.cache())).path();
          Map<String, String> volumes = new RootLayout(spec).onVolumes();
          String home =
              volumes.getOrDefault(
                  spec.home(), Files.createDirectory(scratch.resolve("home")).toString());
          String temporary =
              volumes.getOrDefault(
                  "/tmp", Files.createDirectory(scratch.resolve("tmp")).toString());
          setup.mayWrite(home).mayWrite(temporary).forTool(spec, home);
          resources.adjustVariables(
              variables -> {
                variables.replace("HOME", spec.home(), home);
                variables.putIfAbsent("TMPDIR", temporary);
                // git fails if this file exists but cannot be read.
                if (new File(GIT_CONFIG).exists() && !new RootLayout(spec).isShown(GIT_CONFIG)) {
                  variables.putIfAbsent("GIT_CONFIG_NOSYSTEM", "1");
                }
              });
          LimitEnforcement.join(resources.cgroup(enforcement.withInit()), setup);
          return List.of(setup);
        });
  }
}
