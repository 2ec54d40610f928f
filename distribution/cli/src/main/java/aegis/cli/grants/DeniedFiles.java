package aegis.cli.grants;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import aegis.host.ToolReport;
import aegis.spi.AccessAttempt;
import aegis.spi.AccessAttempt.Kind;
import aegis.spi.Feature;
import aegis.spi.SandboxSpec;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds the attempts on files that failed in the sandbox, and would have worked outside it. */
final class DeniedFiles {
  /**
   * One such attempt.
   *
   * @param kind {@code EXAMINE}, {@code READ} or {@code WRITE}
   * @param path the host's file or folder that the tool needs that right to
   */
  record Denial(Kind kind, Path path) {}

  /** No grant can give these. */
  private static final List<String> UNGRANTABLE = List.of("/proc", "/sys", "/dev");

  private static final Pattern SYSTEM_PATH = Pattern.compile("(?s)/(s?bin|lib\\w*|usr|etc)(/.*)?");

  private static final Path PRIVATE_HOME = Path.of(SandboxSpec.builder().build().home());
  private static final Path TMP = Path.of("/tmp");

  private final GrantedFiles granted;
  private final UserHome home;
  private final Path state;
  private final Path cwd;
  private final boolean hasPrivateTmp;
  private final ToolReport report;

  /** What the tool has made in its private folders, by the host's names for those paths. */
  private final Set<Path> made = new HashSet<>();

  DeniedFiles(ToolReport report, UserHome home, Path state) {
    this.report = report;
    granted = new GrantedFiles(report);
    this.home = home;
    this.state = GrantedFiles.realOf(state).orElse(state);
    cwd = GrantedFiles.realOf(report.tool().cwd()).orElse(report.tool().cwd());
    hasPrivateTmp =
        report.rung().filter(r -> r.features().contains(Feature.PRIVATE_TMP)).isPresent();
  }

  List<Denial> among(List<AccessAttempt> attempts) {
    List<Denial> denials = new ArrayList<>();
    for (AccessAttempt attempt : attempts) {
      try {
        if (attempt.kind() != Kind.CONNECT) {
          judge(attempt.kind(), Path.of(attempt.target())).ifPresent(denials::add);
        }
      } catch (InvalidPathException unspellable) {
        // No flag could name that file either.
      }
    }
    return denials.stream()
        .filter(denial -> !made.contains(denial.path()) && !granted.isHidden(denial.path()))
        .filter(denial -> denial.path().getNameCount() > 0 && !denial.path().startsWith(state))
        .filter(denial -> UNGRANTABLE.stream().noneMatch(denial.path()::startsWith))
        .distinct()
        .toList();
  }

  private Optional<Denial> judge(Kind kind, Path named) {
    // The host's /proc/self is another process, and its links lead to that one's files.
    if (UNGRANTABLE.stream().anyMatch(named.normalize()::startsWith)
        || belongsToImage(named.normalize())) {
      return Optional.empty();
    }
    Optional<Path> inHome = inPrivateHome(named.normalize());
    Path path = inHome.orElse(named);
    Optional<Path> located = locate(path);
    if (located.isEmpty()) {
      return Optional.empty();
    }
    Path place = located.get();
    if (kind == Kind.EXAMINE || kind == Kind.READ) {
      boolean listsOwnFolder = inHome.isPresent() && place.equals(home.path());
      return listsOwnFolder ? Optional.empty() : unreadable(kind, place);
    }
    if (granted.innermost(place).isEmpty() && (inHome.isPresent() || isInPrivateTmp(place))) {
      if (kind == Kind.CREATE) {
        made.add(place);
      }
      return Optional.empty();
    }
    boolean exists = Files.exists(place, NOFOLLOW_LINKS);
    Optional<Path> needed =
        kind == Kind.WRITE
            ? GrantedFiles.realOf(place)
            : Optional.ofNullable(exists == (kind == Kind.REMOVE) ? place.getParent() : null);
    return needed
        .filter(real -> isGrantable(real) && !granted.mayWrite(real) && Files.isWritable(real))
        .filter(real -> !place.toString().contains("/__pycache__"))
        .map(real -> new Denial(Kind.WRITE, real));
  }

  /** An image has its own files at these paths, which a grant of the host's would cover. */
  private boolean belongsToImage(Path path) {
    if (report.tool().image().isEmpty() || (path.startsWith(cwd) && cwd.getNameCount() > 0)) {
      return false;
    }
    return SYSTEM_PATH.matcher(path.toString()).matches()
        || report
            .image()
            .filter(
                image ->
                    Files.exists(Path.of(image.root().toString(), path.toString()), NOFOLLOW_LINKS))
            .isPresent();
  }

  private Optional<Denial> unreadable(Kind kind, Path place) {
    return GrantedFiles.realOf(place)
        .filter(real -> isGrantable(real) && Files.isReadable(real))
        .filter(real -> granted.innermost(real).isEmpty())
        // A link that the tool cannot see must be granted by its own name.
        .map(real -> new Denial(kind, granted.innermost(place).isPresent() ? real : place));
  }

  private static boolean isGrantable(Path real) {
    return Files.isDirectory(real) || Files.isRegularFile(real);
  }

  /** Returns the path with every link resolved but the last, if its folder exists on the host. */
  private static Optional<Path> locate(Path path) {
    Path name = path.getFileName();
    Path folder = path.getParent();
    if (name == null || folder == null || name.toString().matches("\\.\\.?")) {
      return GrantedFiles.realOf(path);
    }
    return GrantedFiles.realOf(folder).map(real -> real.resolve(name));
  }

  /** Returns the path in the user's home that a path in the tool's private home stands for. */
  private Optional<Path> inPrivateHome(Path path) {
    // A rung with no root of its own keeps the private home in the state folder.
    Stream<Path> homes =
        Stream.concat(
            Stream.of(PRIVATE_HOME),
            Stream.iterate(path, p -> p != null && p.startsWith(state), Path::getParent)
                .filter(folder -> folder.endsWith("home")));
    return homes
        .filter(path::startsWith)
        .reduce((inner, outer) -> outer)
        .map(folder -> home.path().resolve(folder.relativize(path)));
  }

  /** The folders of /tmp that lead to the working directory or to a grant take no writes. */
  private boolean isInPrivateTmp(Path place) {
    if (!hasPrivateTmp || !place.startsWith(TMP)) {
      return false;
    }
    if (place.getNameCount() <= 2) {
      return true;
    }
    Path top = TMP.resolve(place.getName(1));
    return made.contains(place.getParent()) && !cwd.startsWith(top) && !granted.hasGrantInside(top);
  }
}
