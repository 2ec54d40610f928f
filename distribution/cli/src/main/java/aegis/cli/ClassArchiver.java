package aegis.cli;

import static java.util.Objects.requireNonNull;

import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * Creates the class data sharing archive with which {@code run}, {@code call} and {@code workspace}
 * start faster. {@code bin/aegis} chooses the archive's name, and decides whether to trust it,
 * because both must happen before a JVM starts.
 */
public final class ClassArchiver {
  /** An archive takes tens of megabytes, so only the newest are kept. */
  private static final int MAX_ARCHIVES = 3;

  /** The suffix of the folder that {@code bin/aegis} creates to record an attempt. */
  private static final String ATTEMPT_SUFFIX = ".tried";

  private ClassArchiver() {}

  /** Takes the archive's path, and then the JVM options that must match when it is used. */
  public static void main(String[] arguments) throws IOException, InterruptedException {
    Path archive = Path.of(arguments[0]).toAbsolutePath();
    Path scratch = Files.createDirectory(Path.of(archive + ATTEMPT_SUFFIX, "scratch"));
    try {
      create(archive, scratch, List.of(arguments).subList(1, arguments.length));
    } finally {
      deleteRecursively(scratch);
    }
    deleteOldArchives(requireNonNull(archive.getParent()));
  }

  private static void create(Path archive, Path scratch, List<String> options)
      throws IOException, InterruptedException {
    runJava(
        scratch,
        List.of(
            "-XX:TieredStopAtLevel=1",
            "-XX:DumpLoadedClassList=list",
            "-Daegis.home=" + Installation.home(),
            ClassListRun.class.getName(),
            scratch.toString()));
    List<String> dump = new ArrayList<>(options);
    dump.addAll(
        List.of(
            "-Xshare:dump",
            "-XX:+UseG1GC",
            "-XX:SharedClassListFile=list",
            "-XX:SharedArchiveFile=archive"));
    runJava(scratch, dump);
    // The archive gets its name only when it is complete on disk.
    Path dumped = scratch.resolve("archive");
    try (FileChannel file = FileChannel.open(dumped)) {
      file.force(true);
    }
    Files.move(dumped, archive, StandardCopyOption.ATOMIC_MOVE);
  }

  private static void runJava(Path scratch, List<String> arguments)
      throws IOException, InterruptedException {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    ProcessBuilder builder =
        new ProcessBuilder(java, "-XX:-UsePerfData", "-cp", Installation.home() + "/lib/*");
    builder.command().addAll(arguments);
    builder.environment().keySet().removeAll(List.of("AEGIS_PLUGINS", "AEGIS_LOG"));
    builder.environment().put("AEGIS_STATE", scratch.resolve("state").toString());
    int status = builder.directory(scratch.toFile()).inheritIO().start().waitFor();
    if (status != 0) {
      throw new IOException(builder.command() + " exited with status " + status);
    }
  }

  private static void deleteOldArchives(Path cache) throws IOException {
    List<File> old;
    try (Stream<Path> files = Files.list(cache)) {
      old =
          files
              .map(Path::toFile)
              .filter(file -> file.getName().matches("classes-.*\\.jsa"))
              .sorted(Comparator.comparingLong(File::lastModified).reversed())
              .skip(MAX_ARCHIVES)
              .toList();
    }
    for (File archive : old) {
      Files.deleteIfExists(archive.toPath());
      deleteRecursively(Path.of(archive + ATTEMPT_SUFFIX));
    }
  }

  private static void deleteRecursively(Path folder) throws IOException {
    if (Files.exists(folder)) {
      try (Stream<Path> tree = Files.walk(folder)) {
        for (Path path : tree.sorted(Comparator.reverseOrder()).toList()) {
          Files.deleteIfExists(path);
        }
      }
    }
  }
}
