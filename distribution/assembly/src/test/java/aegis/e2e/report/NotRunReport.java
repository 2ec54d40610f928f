package aegis.e2e.report;

import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;
import org.xml.sax.SAXException;

/**
 * Lists what a build did not run live: the shipped rungs on which no test passed, and the skipped
 * tests by their reasons. {@code ./verify} runs this file from source, even after a failed build,
 * so it uses only the JDK.
 */
public final class NotRunReport {
  /** The name of the file in which tests record what Maven's reports do not tell. */
  public static final String RECORDS = "live-records.txt";

  /** Starts a record that names a rung on which a test passed. */
  public static final String RAN = "ran ";

  /** Starts a record that describes something that was left out. */
  public static final String NOT_RUN = "not-run ";

  static final List<String> SHIPPED_RUNGS =
      List.of(
          "process",
          "process-landlock",
          "container",
          "gvisor",
          "microvm-emulated",
          "microvm",
          "firecracker",
          "kubernetes",
          "sel4");

  private final List<String> rungsNotRun = new ArrayList<>(SHIPPED_RUNGS);
  private final Set<String> omissions = new TreeSet<>();
  private final Map<String, Map<String, Integer>> skipsByReasonAndClass = new TreeMap<>();

  private NotRunReport() {}

  /**
   * The arguments are the checkout, a file that was last modified when the build started, and then
   * a description of each thing that the caller left out.
   */
  public static void main(String[] arguments) throws IOException {
    System.out.print(
        of(
            Path.of(arguments[0]),
            Files.getLastModifiedTime(Path.of(arguments[1])),
            List.of(arguments).subList(2, arguments.length)));
  }

  /** Returns the list. Files from before the start are those of an earlier build. */
  static String of(Path checkout, FileTime start, List<String> omissions) throws IOException {
    NotRunReport report = new NotRunReport();
    report.omissions.addAll(omissions);
    Files.walkFileTree(
        checkout,
        new SimpleFileVisitor<>() {
          @Override
          public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes) {
            return folder.endsWith(".git") || folder.endsWith("node_modules")
                ? FileVisitResult.SKIP_SUBTREE
                : FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes)
              throws IOException {
            if (attributes.lastModifiedTime().compareTo(start) >= 0) {
              report.read(file);
            }
            return FileVisitResult.CONTINUE;
          }
        });
    return report.text();
  }

  private void read(Path file) throws IOException {
    if (file.endsWith(RECORDS)) {
      for (String line : Files.readAllLines(file)) {
        if (line.startsWith(RAN)) {
          rungsNotRun.remove(line.substring(RAN.length()));
        } else if (line.startsWith(NOT_RUN)) {
          omissions.add(line.substring(NOT_RUN.length()));
        }
      }
    } else if (file.toString().matches(".*/(surefire|failsafe)-reports/TEST-[^/]*\\.xml")) {
      try {
        readSkips(file);
      } catch (SAXException | ParserConfigurationException e) {
        omissions.add("unknown, since " + file + " cannot be read: " + e.getMessage());
      }
    }
  }

  private void readSkips(Path file) throws IOException, SAXException, ParserConfigurationException {
    NodeList skips =
        DocumentBuilderFactory.newInstance()
            .newDocumentBuilder()
            .parse(file.toFile())
            .getElementsByTagName("skipped");
    for (int i = 0; i < skips.getLength(); i++) {
      Element skip = (Element) skips.item(i);
      String className = ((Element) skip.getParentNode()).getAttribute("classname");
      skipsByReasonAndClass
          .computeIfAbsent(reason(skip), reason -> new TreeMap<>())
          .merge(className.replaceAll("^.*\\.|\\[\\d+]$", ""), 1, Integer::sum);
    }
  }

  /** A disabled test has its reason in an attribute, and an aborted one in a stack trace. */
  private static String reason(Element skip) {
    String message = skip.getAttribute("message");
    return (message.isBlank() ? skip.getTextContent() : message)
        .strip()
        .lines()
        .findFirst()
        .orElse("no reason was given")
        .replaceFirst("^([\\w.]+Exception: )?(Assumption failed: )?", "");
  }

  private String text() {
    List<String> items = new ArrayList<>();
    rungsNotRun.forEach(rung -> items.add("rung " + rung + ": no test passed on it"));
    items.addAll(omissions);
    skipsByReasonAndClass.forEach(
        (reason, classes) -> {
          List<String> counts = new ArrayList<>();
          classes.forEach((name, count) -> counts.add(count + " in " + name));
          items.add(reason + " (skipped: " + String.join(", ", counts) + ")");
        });
    return items.isEmpty()
        ? "Not run live: nothing\n"
        : "Not run live:\n  - " + String.join("\n  - ", items) + "\n";
  }
}
