package aegis.cli.grants;

import aegis.cli.grants.DeniedFiles.Denial;
import aegis.host.ToolReport;
import aegis.spi.AccessAttempt;
import aegis.spi.AccessAttempt.Kind;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Turns what a tool tried in one run into the fewest grants that would have let it. */
public final class GrantAdvisor {
  /** From this many entries of one folder on, the folder itself is proposed. */
  private static final int MANY_ENTRIES = 8;

  private final ToolReport report;
  private final UserHome home;
  private final Path state;
  private final Path cwd;

  /** Takes the tool as it ran, and the host's state folder. */
  public GrantAdvisor(ToolReport report, Path state) {
    this.report = report;
    this.state = state;
    home = UserHome.current();
    cwd = GrantedFiles.realOf(report.tool().cwd()).orElse(report.tool().cwd());
  }

  /** Returns the grants to read, then those to write, then the endpoints. */
  public List<MissingGrant> missing(List<AccessAttempt> attempts, boolean succeeded) {
    List<String> programs = programsAmong(attempts);
    HarmlessProbes harmless =
        new HarmlessProbes(home, cwd, new GrantedFiles(report), succeeded, programs);
    GrantScope scope = new GrantScope(home, cwd, programs);
    List<Denial> denials = new ArrayList<>(new DeniedFiles(report, home, state).among(attempts));
    denials.removeIf(harmless::contains);
    // Optional settings are proposed only when nothing else can explain a failure.
    if (succeeded || !denials.stream().allMatch(HarmlessProbes::isOptionalSetting)) {
      denials.removeIf(HarmlessProbes::isOptionalSetting);
    }
    Set<Path> passed = foldersAbove(denials);
    Set<Path> reads = new TreeSet<>(succeeded ? List.of() : report.unseenInstallFolders());
    Set<Path> writes = new TreeSet<>();
    for (Denial denial : denials) {
      if (denial.kind() == Kind.WRITE) {
        writes.add(scope.ofWrite(denial.path()));
      } else if (denial.kind() == Kind.READ || !passed.contains(denial.path())) {
        reads.add(scope.ofRead(denial.path()));
      }
    }
    Dangers dangers = new Dangers(home);
    List<MissingGrant> missing = new ArrayList<>();
    Set<Path> writable = fewest(writes);
    fewest(reads).stream()
        .filter(path -> !writable.contains(path) && !liesInAny(path, writable))
        .forEach(
            path ->
                missing.add(
                    new MissingGrant(
                        MissingGrant.Key.READ, path.toString(), dangers.ofRead(path))));
    writable.forEach(
        path ->
            missing.add(
                new MissingGrant(MissingGrant.Key.WRITE, path.toString(), dangers.ofWrite(path))));
    DeniedEndpoints.among(attempts, report.tool().network())
        .forEach(
            target ->
                missing.add(
                    new MissingGrant(
                        MissingGrant.Key.NETWORK, target, Dangers.ofEndpoint(target))));
    return missing;
  }

  /** Returns the names of the command's words, and of what the tool read from a program folder. */
  private List<String> programsAmong(List<AccessAttempt> attempts) {
    Stream<String> read =
        attempts.stream()
            .filter(attempt -> attempt.kind() == Kind.READ)
            .map(AccessAttempt::target)
            .filter(path -> path.matches(".*/(bin|lib)/[^/]+|.*/_pytest"));
    return Stream.concat(report.command().stream().limit(1), read)
        .map(path -> path.substring(path.lastIndexOf('/') + 1))
        .distinct()
        .toList();
  }

  /** A program examines each folder on the way to a file, and needs no grant of those. */
  private static Set<Path> foldersAbove(List<Denial> denials) {
    return denials.stream()
        .flatMap(
            denial -> Stream.iterate(denial.path().getParent(), Objects::nonNull, Path::getParent))
        .collect(Collectors.toSet());
  }

  private Set<Path> fewest(Set<Path> paths) {
    Set<Path> merged = new TreeSet<>(paths);
    Map<Path, Long> entries =
        paths.stream()
            .collect(Collectors.groupingBy(path -> path.resolveSibling(""), Collectors.counting()));
    entries.forEach(
        (folder, count) -> {
          if (count >= MANY_ENTRIES
              && folder.getNameCount() > 1
              && !home.path().startsWith(folder)) {
            merged.add(folder);
          }
        });
    return merged.stream()
        .filter(path -> !liesInAny(path, merged))
        .collect(Collectors.toCollection(TreeSet::new));
  }

  private static boolean liesInAny(Path path, Set<Path> folders) {
    return Stream.iterate(path.getParent(), Objects::nonNull, Path::getParent)
        .anyMatch(folders::contains);
  }
}
