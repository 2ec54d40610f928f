package aegis.bench;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The other ways to run a job, each started by {@link ProcessBuilder} as a Java host would. */
final class PeerLaunchers {
  /** Creates the contender that runs a job with one launcher. */
  interface Peer {
    Contender create(BenchmarkContext context, Job job) throws IOException, InterruptedException;
  }

  private static final List<String> SYSTEM =
      Stream.of("/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache")
          .filter(path -> Files.exists(Path.of(path)))
          .toList();

  private static final List<String> RUNSC_FLAGS =
      List.of("--rootless", "--ignore-cgroups", "--network=none", "--overlay2=none");

  /** With exclusive access, runsc caches what it knows of a mount's files, and never asks again. */
  private static final String EXCLUSIVE = "--file-access-mounts=exclusive";

  /**
   * The locale that a tool has under Aegis. Under runsc, inode numbers differ from those in git's
   * index, so git would read every file again without that setting.
   */
  private static final List<String> VARIABLES =
      List.of(
          "LANG=C.UTF-8",
          "GIT_CONFIG_COUNT=1",
          "GIT_CONFIG_KEY_0=core.checkStat",
          "GIT_CONFIG_VALUE_0=minimal");

  private PeerLaunchers() {}

  static Contender unconfined(BenchmarkContext context, Job job) {
    return launching("ProcessBuilder", context, job, job.command);
  }

  static Contender bubblewrap(BenchmarkContext context, Job job) throws IOException {
    List<String> command =
        new ArrayList<>(List.of(find("bwrap", "bubblewrap"), "--unshare-all", "--new-session"));
    for (String path : SYSTEM) {
      Path file = Path.of(path);
      command.addAll(
          Files.isSymbolicLink(file)
              ? List.of("--symlink", Files.readSymbolicLink(file).toString(), path)
              : List.of("--ro-bind", path, path));
    }
    command.addAll(List.of("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"));
    command.addAll(job.command);
    return launching("bubblewrap", context, job, command);
  }

  static Contender runc(BenchmarkContext context, Job job)
      throws IOException, InterruptedException {
    Path bundle = bundle(context, job, !BenchmarkContext.isRoot(), Map.of(), false);
    return launching("runc run", context, job, runtime("runc", List.of(), bundle));
  }

  static Contender runsc(BenchmarkContext context, Job job)
      throws IOException, InterruptedException {
    return launching("runsc run", context, job, runscCommand(context, job, Map.of()));
  }

  /** Returns runsc at its fastest. {@code writable} maps paths in the sandbox to the host's. */
  static List<String> runscCommand(BenchmarkContext context, Job job, Map<Path, Path> writable)
      throws IOException, InterruptedException {
    List<String> flags = Stream.concat(RUNSC_FLAGS.stream(), Stream.of(EXCLUSIVE)).toList();
    return runtime("runsc", flags, bundle(context, job, true, writable, false));
  }

  /** As under Aegis, runsc caches the system's files, and checks the folder's against the host. */
  static Contender sharingRunsc(BenchmarkContext context, Job job, Path folder)
      throws IOException, InterruptedException {
    Path bundle = bundle(context, job, true, Map.of(folder, folder), true);
    return launching("runsc run, sharing", context, job, runtime("runsc", RUNSC_FLAGS, bundle));
  }

  /**
   * Makes a bundle from runc's default spec, so that only {@code run} is timed.
   *
   * @param hasHostsRoot whether the root is the host's own, and not a folder with mounts
   */
  private static Path bundle(
      BenchmarkContext context,
      Job job,
      boolean rootless,
      Map<Path, Path> writable,
      boolean hasHostsRoot)
      throws IOException, InterruptedException {
    Path bundle = Files.createTempDirectory(context.folder(), "b");
    context.execute(
        List.of(find("runc", "runc"), "spec", "--rootless=" + rootless, "--bundle=" + bundle));
    File file = bundle.resolve("config.json").toFile();
    ObjectNode spec = (ObjectNode) BenchmarkContext.JSON.readTree(file);
    job.command.forEach(spec.withObject("/process").put("terminal", false).putArray("args")::add);
    VARIABLES.forEach(spec.withArray("/process/env")::add);
    if (rootless) {
      spec.withArray("/linux/namespaces").addObject().put("type", "network");
    }
    if (hasHostsRoot) {
      spec.withObject("/root").put("path", "/");
    } else {
      addSystem(spec, Files.createDirectory(bundle.resolve("rootfs")));
    }
    writable.forEach((inside, outside) -> bind(spec, inside, outside, "rw"));
    BenchmarkContext.JSON.writeValue(file, spec);
    return bundle;
  }

  private static void addSystem(ObjectNode spec, Path root) throws IOException {
    for (String path : SYSTEM) {
      if (Files.isSymbolicLink(Path.of(path))) {
        Files.createSymbolicLink(Path.of(root + path), Files.readSymbolicLink(Path.of(path)));
      } else {
        bind(spec, Path.of(path), Path.of(path), "ro");
      }
    }
  }

  private static List<String> runtime(String name, List<String> flags, Path bundle)
      throws IOException {
    List<String> command =
        new ArrayList<>(List.of(find(name, name), "--root", bundle.resolve("state").toString()));
    command.addAll(flags);
    command.addAll(
        List.of("run", "--bundle", bundle.toString(), "aegis-bench-" + bundle.getFileName()));
    return command;
  }

  private static void bind(ObjectNode spec, Path inside, Path outside, String access) {
    spec.withArray("mounts")
        .addObject()
        .put("destination", inside.toString())
        .put("source", outside.toString())
        .put("type", "bind")
        .putArray("options")
        .add("rbind")
        .add(access);
  }

  /**
   * Returns the folder of the npm packages that some rows need, and installs them the first time.
   */
  static Path nodeModules(BenchmarkContext context) throws IOException, InterruptedException {
    Path folder = Files.createDirectories(BenchmarkContext.MODULE.resolve("target/npm"));
    Files.copy(
        BenchmarkContext.MODULE.resolve("package.json"),
        folder.resolve("package.json"),
        StandardCopyOption.REPLACE_EXISTING);
    List<String> install =
        List.of(
            find("npm", "npm"),
            "install",
            "--no-package-lock",
            "--ignore-scripts",
            "--no-audit",
            "--no-fund",
            "--prefer-offline");
    if (context
            .program(install)
            .directory(folder.toFile())
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .start()
            .waitFor()
        != 0) {
      throw context.failure("npm install failed");
    }
    return folder.resolve("node_modules");
  }

  /**
   * Returns a program's path. The system's comes first, so that no version manager's shim is timed.
   */
  static String find(String program, String debianPackage) throws IOException {
    for (String folder : ("/usr/bin:/usr/sbin:" + System.getenv("PATH")).split(":", -1)) {
      if (Files.isExecutable(Path.of(folder, program))) {
        return Path.of(folder, program).toString();
      }
    }
    throw new IOException(
        program + " is not on PATH. Install it: sudo apt-get install " + debianPackage);
  }

  static Contender launching(String name, BenchmarkContext context, Job job, List<String> command) {
    return new Contender(name, () -> run(context, job, command));
  }

  private static void run(BenchmarkContext context, Job job, List<String> command)
      throws IOException, InterruptedException {
    Process process = context.program(command).start();
    try (InputStream stdout = process.getInputStream()) {
      Contender.Work feed =
          () -> {
            try (OutputStream stdin = process.getOutputStream()) {
              stdin.write(job.input);
            }
          };
      Contender.Work check =
          () -> {
            if (!job.isExpectedOutput(stdout.readAllBytes()) || process.waitFor() != 0) {
              throw context.failure(command.get(0) + " gave a wrong answer");
            }
          };
      if (job.input.length == 0) {
        feed.run();
        check.run();
      } else {
        ParallelRunner.runAll(List.of(feed, check));
      }
    } finally {
      process.destroy();
    }
  }
}
