package aegis.template;

import aegis.spi.Exit;
import aegis.spi.Feature;
import aegis.spi.FileGrant;
import aegis.spi.Launch;
import aegis.spi.Probe;
import aegis.spi.Rung;
import aegis.spi.RungContext;
import aegis.spi.RungDescriptor;
import aegis.spi.RungException;
import aegis.spi.Running;
import aegis.spi.Sandbox;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Confines a tool with bubblewrap's namespaces and a system call filter. */
public final class BubblewrapRung implements Rung {
  private static final String PROGRAM = "program";

  /** Called by the host, once. */
  public BubblewrapRung() {}

  /** No limits and no signals: bubblewrap has no cgroups, and gives signal 9 as exit code 137. */
  @Override
  public RungDescriptor descriptor() {
    return RungDescriptor.builder("bubblewrap", "bubblewrap namespaces, seccomp")
        .features(
            Feature.SYSTEM_PROGRAMS,
            Feature.FILE_GRANTS,
            Feature.NESTED_GRANTS,
            Feature.HIDDEN_FILES,
            Feature.HIDDEN_PROCESSES,
            Feature.PRIVATE_TMP,
            Feature.LOOPBACK,
            Feature.SESSIONS)
        .option(PROGRAM, "the bwrap program: a path, or a name on PATH")
        .build();
  }

  /** Runs {@code true} in a real sandbox, since only that shows that the kernel allows one. */
  @Override
  public Probe probe(RungContext context) {
    List<FileGrant> system =
        Stream.of("/usr", "/bin", "/lib", "/lib64")
            .filter(folder -> Files.isDirectory(Path.of(folder)))
            .map(folder -> FileGrant.system(folder, true))
            .toList();
    try (Sandbox trial = prepare(SandboxSpec.builder().files(system).build(), context)) {
      Running tool = trial.start(Launch.of(List.of("true"), Map.of("PATH", "/usr/bin:/bin")));
      Exit exit = tool.await();
      return exit.equals(Exit.withCode(0))
          ? Probe.usable().withNote("tools cannot open Unix sockets or trace processes")
          : Probe.unusable("a trial ended with " + exit, "Install GNU coreutils 8.30 or later");
    } catch (RungException e) {
      return Probe.unusable(e.reason(), e.fix());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return Probe.unusable("the trial was interrupted", "Try again");
    }
  }

  @Override
  public Sandbox prepare(SandboxSpec spec, RungContext context) throws RungException {
    String name = context.option(PROGRAM).orElse("bwrap");
    Path bwrap =
        context
            .findProgram(name)
            .orElseThrow(
                () ->
                    new RungException(
                        name + " was not found", "Install it: sudo apt-get install bubblewrap"));
    try {
      Path filter = SystemCallFilter.saveIn(context.cache());
      return new BubblewrapSandbox(new CommandLine(bwrap, filter, spec), new Mounts(spec));
    } catch (IOException e) {
      throw new RungException(
          "the sandbox's files are not as they were granted: " + e,
          "Check them, and put no link in a grant's place",
          e);
    }
  }
}
