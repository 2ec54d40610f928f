package aegis.cli;

import static java.util.Objects.requireNonNull;

import aegis.host.Aegis;
import aegis.host.RungReport;
import aegis.host.config.Tool;
import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.SecureRandom;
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
      linkDefaultRung(Files.createDirectory(pluginsOf(archive)), scratch);
      create(archive, scratch, List.of(arguments).subList(1, arguments.length));
    } finally {
      deleteRecursively(scratch);
    }
    deleteOldArchives(requireNonNull(archive.getParent()));
  }

  /** Returns the folder that {@code bin/aegis} adds to the class path with this archive. */
  private static Path pluginsOf(Path archive) {
    return Path.of(archive + ATTEMPT_SUFFIX, "plugins");
  }

  /**
   * Puts links to the default rung's jars in a folder, and the libraries from inside them. The host
   * then takes that rung from the class path, where Java can archive its classes and lambdas.
   */
  private static void linkDefaultRung(Path folder, Path scratch) throws IOException {
    Logging.configure();
    Path shipped = Installation.home().resolve("plugins");
    List<Path> jars;
    try (Aegis host = Aegis.builder().plugins(shipped).state(scratch.resolve("state")).build()) {
      Tool plain = Tool.builder("true").command("true").build();
      jars = host.check(List.of(plain)).get(0).rung().map(RungReport::jars).orElse(List.of());
    }
    // The archive's name depends on no other plugin jars than these.
    if (!jars.stream().allMatch(jar -> String.valueOf(jar.getFileName()).startsWith("aegis-"))) {
      return;
    }
    for (Path jar : jars) {
      Files.createSymbolicLink(folder.resolve(jar.getFileName()), jar);
      try (FileSystem content = FileSystems.newFileSystem(jar)) {
        Path libraries = content.getPath("META-INF/lib");
        if (Files.isDirectory(libraries)) {
          try (Stream<Path> files = Files.list(libraries)) {
            for (Path library : files.toList()) {
              Files.copy(library, folder.resolve(String.valueOf(library.getFileName())));
            }
          }
        }
      }
    }
  }

  private static void create(Path archive, Path scratch, List<String> options)
      throws IOException, InterruptedException {
    String classPath = pluginsOf(archive) + "/*:" + Installation.home() + "/lib/*";
    runJava(
        scratch,
        classPath,
        List.of(
            "-XX:TieredStopAtLevel=1",
            "-XX:DumpLoadedClassList=list",
            "-Daegis.home=" + Installation.home(),
            "-Daegis.archived.plugins=" + pluginsOf(archive),
            ClassListRun.class.getName(),
            scratch.toString()));
    List<String> dump = new ArrayList<>(options);
    dump.addAll(
        List.of(
            "-Xshare:dump",
            "-XX:+UseG1GC",
            "-XX:+UnlockDiagnosticVMOptions",
            "-XX:ArchiveRelocationMode=0",
            "-XX:SharedBaseAddress=" + randomAddress(),
            "-XX:SharedClassListFile=list",
            "-XX:SharedArchiveFile=archive"));
    runJava(scratch, classPath, dump);
    // The archive gets its name only when it is complete on disk.
    Path dumped = scratch.resolve("archive");
    try (FileChannel file = FileChannel.open(dumped)) {
      file.force(true);
    }
    Files.move(dumped, archive, StandardCopyOption.ATOMIC_MOVE);
  }

  /**
   * Moving an archive to a random address costs each start a tenth of its time, so it gets one now,
   * once. This is a multiple of 4 GiB between 16 and 80 TiB. If that is taken, the JVM moves it.
   */
  private static long randomAddress() {
    return (4096L + new SecureRandom().nextInt(16384)) << 32;
  }

  private static void runJava(Path scratch, String classPath, List<String> arguments)
      throws IOException, InterruptedException {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    ProcessBuilder builder = new ProcessBuilder(java, "-XX:-UsePerfData", "-cp", classPath);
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
