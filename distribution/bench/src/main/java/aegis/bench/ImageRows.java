package aegis.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Measures calls in an image from the store, and imports, beside Podman. */
final class ImageRows {
  private static final String IMAGE = "localhost/python";

  private static final int FEW_FOLDERS = 10;
  private static final int MANY_FOLDERS = 100;

  /** Writes an image of this many folders, each with 1,000 files of 10 KiB. */
  private static final String SYNTHETIC_IMAGE =
      """
      mkdir -p files && head -c 10240000 /dev/urandom | split -a 3 -b 10240 - files/
      : >layer.tar
      for n in $(seq $0); do tar -c --transform "s/^files/$n/" -f part.tar files && tar -Af layer.tar part.tar; done
      echo '{"rootfs": {"diff_ids": ["sha256:'$(sha256sum <layer.tar | cut -c -64)'"]}}' >config.json
      echo '[{"Config": "config.json", "RepoTags": ["synthetic"], "Layers": ["layer.tar"]}]' >manifest.json
      tar -c --remove-files -f $0.tar manifest.json config.json layer.tar
      """;

  private static final String PODMAN_SETTINGS =
      """
      [containers]
      default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
      [engine]
      cgroup_manager = "cgroupfs"
      events_logger = "none"
      lock_type = "file"
      runtime = "runc"
      """;

  private ImageRows() {}

  /** A cold call on {@code process} in the image, beside one without and {@code podman run}. */
  static List<BenchmarkResult> call(
      BenchmarkContext context, RatioTarget toNoImage, RatioTarget toPodman)
      throws IOException, InterruptedException {
    context.execute(podman(context, "load", "--input", archive(context)));
    List<String> run = podman(context, "run", "--rm", "--network=none", IMAGE);
    run.addAll(Job.TRUE.command);
    List<Samples> all =
        context.measure(
            List.of(
                inImage(context),
                new BenchmarkTool(context, "process", Job.TRUE, 0).calls("no image"),
                PeerLaunchers.launching("podman run", context, Job.TRUE, run)),
            100);
    context.execute(podman(context, "rmi", IMAGE));
    return List.of(
        new BenchmarkResult("image-call", "ms", all.get(0), all.get(1), toNoImage),
        new BenchmarkResult("image-podman", "ms", all.get(0), all.get(2), toPodman));
  }

  private static Contender inImage(BenchmarkContext context)
      throws IOException, InterruptedException {
    context.host().images().importArchive(Path.of(archive(context)), Optional.empty(), line -> {});
    context.execute(List.of("sync", "-f", "."));
    return new BenchmarkTool(context, "process", Job.TRUE, 0).image(IMAGE).calls("in an image");
  }

  /** {@code aegis image import} beside {@code podman load}, as whole processes on empty stores. */
  static List<BenchmarkResult> load(BenchmarkContext context, RatioTarget target)
      throws IOException, InterruptedException {
    String archive = archive(context);
    return context.compare(
        loading(
            context,
            "aegis image import",
            aegis(context, "import", archive),
            aegis(context, "remove", IMAGE)),
        loading(
            context,
            "podman load",
            podman(context, "load", "--input", archive),
            podman(context, "rmi", IMAGE)),
        target,
        0);
  }

  private static Contender loading(
      BenchmarkContext context, String name, List<String> load, List<String> remove) {
    return new Contender(name, () -> context.execute(load))
        .withReset(
            () -> {
              context.execute(remove);
              context.execute(List.of("sync", "-f", "."));
            });
  }

  /** The peak resident memory of an import, beside that for a tenth of the files and bytes. */
  static List<BenchmarkResult> memory(BenchmarkContext context, String row, RatioTarget target)
      throws IOException, InterruptedException {
    return List.of(
        new BenchmarkResult(
            row,
            "MiB",
            peakMemory(context, MANY_FOLDERS),
            peakMemory(context, FEW_FOLDERS),
            target));
  }

  private static Samples peakMemory(BenchmarkContext context, int folders)
      throws IOException, InterruptedException {
    context.execute(List.of("sh", "-ec", SYNTHETIC_IMAGE, Integer.toString(folders)));
    List<String> command =
        new ArrayList<>(
            List.of(PeerLaunchers.find("time", "time"), "--format=%M", "--output=peak"));
    command.addAll(aegis(context, "import", folders + ".tar"));
    List<Double> peaks = new ArrayList<>();
    while (peaks.size() < context.samples()) {
      context.execute(command);
      context.execute(aegis(context, "remove", "synthetic"));
      peaks.add(Double.parseDouble(Files.readString(context.folder().resolve("peak"))) / 1024);
    }
    return new Samples(folders + ",000 files", peaks);
  }

  /** Returns the archive of the tests' Debian image, and builds it the first time. */
  private static String archive(BenchmarkContext context) throws IOException, InterruptedException {
    Path archive = BenchmarkContext.MODULE.resolve("target/python.tar");
    if (!Files.exists(archive)) {
      PeerLaunchers.find("mmdebstrap", "mmdebstrap");
      Path built = context.folder().resolve("python.tar");
      context.execute(
          List.of(
              BenchmarkContext.MODULE.resolve("../assembly/src/test/images/make-image").toString(),
              "python",
              built.toString()));
      Files.move(built, archive);
    }
    return archive.toString();
  }

  /** Returns a command on a store of the row's own. */
  private static List<String> aegis(BenchmarkContext context, String action, String argument) {
    return List.of(
        "env",
        "AEGIS_STATE=" + context.folder().resolve("state"),
        BenchmarkContext.LAUNCHER,
        "image",
        action,
        argument);
  }

  /** Returns a command of Podman that keeps its store and its mounts to the row. */
  private static List<String> podman(BenchmarkContext context, String... arguments)
      throws IOException {
    Path folder = context.folder();
    List<String> command =
        new ArrayList<>(
            List.of(
                "env",
                "CONTAINERS_CONF="
                    + Files.writeString(folder.resolve("engine.conf"), PODMAN_SETTINGS)));
    if (BenchmarkContext.isRoot()) {
      command.addAll(List.of("unshare", "--mount", "--net"));
    }
    command.addAll(
        List.of(
            PeerLaunchers.find("podman", "podman"),
            "--storage-driver=overlay",
            "--root=" + folder.resolve("store"),
            // Podman takes at most 50 characters here.
            "--runroot=" + folder.resolveSibling("run" + Math.floorMod(folder.hashCode(), 1000)),
            "--network-config-dir=" + folder.resolve("networks"),
            "--tmpdir=" + folder.resolve("tmp")));
    command.addAll(List.of(arguments));
    return command;
  }
}
