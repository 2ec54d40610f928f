package aegis.host;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import aegis.spi.Rung;
import java.io.IOException;
import java.io.StringWriter;
import java.net.URISyntaxException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.JavaCompiler;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/** A real jar, put together from sources that are compiled on the spot. */
final class TestJar {
  /** The compiler's own report. */
  static final class CompileException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    CompileException(String report) {
      super(report);
    }
  }

  static final Path API = locationOf(Rung.class);

  private static final Pattern PACKAGE = Pattern.compile("package ([\\w.]+);");
  private static final Pattern TYPE = Pattern.compile("(?:class|interface) (\\w+)");

  private final Path scratch;
  private final Manifest manifest = new Manifest();
  private final Map<String, byte[]> entries = new TreeMap<>();

  TestJar(Path scratch) {
    this.scratch = scratch;
    manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
  }

  static Path locationOf(Class<?> type) {
    try {
      return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
    } catch (URISyntaxException e) {
      throw new IllegalStateException(e);
    }
  }

  static String joined(Collection<Path> paths) {
    return paths.stream().map(Path::toString).collect(Collectors.joining(":"));
  }

  TestJar attribute(String name, String value) {
    manifest.getMainAttributes().putValue(name, value);
    return this;
  }

  TestJar entry(String name, byte[] content) {
    entries.put(name, content);
    return this;
  }

  TestJar without(String name) {
    assertThat(entries.remove(name)).as(name).isNotNull();
    return this;
  }

  TestJar nesting(Path library) throws IOException {
    return entry("META-INF/lib/" + library.getFileName(), Files.readAllBytes(library));
  }

  /** Adds all that a folder or jar holds, but its manifest. */
  TestJar including(Path source) throws IOException {
    try (FileSystem zip = Files.isDirectory(source) ? null : FileSystems.newFileSystem(source)) {
      Path root = zip == null ? source : zip.getPath("/");
      try (Stream<Path> files = Files.walk(root)) {
        for (Path file : files.filter(Files::isRegularFile).toList()) {
          entry(root.relativize(file).toString(), Files.readAllBytes(file));
        }
      }
    }
    entries.remove(JarFile.MANIFEST_NAME);
    return this;
  }

  /** Compiles against the API and these libraries, as a module if a source declares one. */
  TestJar compiling(List<Path> libraries, String... sources) throws IOException {
    Path folder = Files.createTempDirectory(scratch, "build");
    Path classes = Files.createDirectory(folder.resolve("classes"));
    List<Path> files = new ArrayList<>();
    for (String source : sources) {
      Matcher type = TYPE.matcher(source);
      String name = PACKAGE.matcher(source).find() && type.find() ? type.group(1) : "module-info";
      files.add(Files.writeString(folder.resolve(name + ".java"), source));
    }
    boolean modular = files.contains(folder.resolve("module-info.java"));
    List<Path> path = Stream.concat(Stream.of(API), libraries.stream()).distinct().toList();
    List<String> options =
        List.of("-proc:none", "-d", classes.toString(), modular ? "-p" : "-cp", joined(path));
    JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    StringWriter report = new StringWriter();
    try (StandardJavaFileManager manager = compiler.getStandardFileManager(null, null, UTF_8)) {
      if (!compiler
          .getTask(report, manager, null, options, null, manager.getJavaFileObjectsFromPaths(files))
          .call()) {
        throw new CompileException(report.toString());
      }
    }
    return including(classes);
  }

  Path writeTo(Path file) throws IOException {
    Files.createDirectories(file.getParent());
    try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(file), manifest)) {
      for (Map.Entry<String, byte[]> entry : entries.entrySet()) {
        out.putNextEntry(new JarEntry(entry.getKey()));
        out.write(entry.getValue());
      }
    }
    return file;
  }
}
