package aegis.host.resolve;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

/**
 * Finds the settings that the system's programs need. These are each folder {@code /etc/NAME} into
 * which the program's own folder has a link, and a list of those to which no link leads. Left out
 * of both is every file that is closed to other users, or has a name that suggests a password or a
 * key.
 */
final class SystemSettings {
  /** Settings that programs name in their code. */
  private static final List<String> UNLINKED =
      List.of(
          "etc/ld\\.so\\.cache|ld-musl-.*\\.path|localtime|os-release|mime\\.types|protocols|services"
              + "|fonts|terminfo|perl|crypto-policies|java|chromium(\\.d)?|php\\.(ini|d)|mono"
              + "|ImageMagick-\\d+",
          "etc/php\\d*/php\\.ini|conf\\.d|cli",
          "etc/php/[\\d.]+/cli|mods-available",
          "etc/ssl/certs|cert\\.pem|ca-bundle\\.(pem|crt)|openssl\\.cnf",
          "etc/pki/ca-trust|trust|java",
          "etc/pki/tls/certs|cert\\.pem|openssl\\.(cnf|d)",
          "etc/ca-certificates/extracted",
          "var/lib/ca-certificates|texmf");

  /** It holds only links, by the hundred, so it is shown without a look inside. */
  private static final String ALTERNATIVES = "etc/alternatives";

  /** Where a program called NAME has a folder called NAME. */
  private static final List<String> PROGRAM_FOLDERS =
      List.of("usr/share", "usr/lib", "usr/lib64", "usr/local/share", "usr/local/lib");

  /** A JDK's folder is named differently from its settings. */
  private static final List<String> JAVA_FOLDERS =
      List.of("usr/lib(64)?/jvm/.+/conf", "usr/lib(64)?/jvm/.+/jre/lib");

  /** These describe the machine, its accounts or its services, whatever links lead there. */
  private static final Pattern NEVER_BY_LINK =
      Pattern.compile(
          "ssl|pki|ssh|security|pam\\.d|sudoers\\.d|default|sysconfig|systemd|network|NetworkManager"
              + "|apt|dnf|yum|zypp|containers|docker|mysql|postgresql.*|environment\\.d");

  private static final Pattern SECRET_NAME =
      Pattern.compile(
          "settings(-security)?\\.xml|\\.?(npm|yarn|net|gem|pypi)rc|pip\\.conf|gradle\\.properties"
              + "|private|auth\\.conf.*|.*(passwd|secret|credential).*"
              + "|.*\\.(key|password|p12|pfx|keystore|env)",
          Pattern.CASE_INSENSITIVE);

  /** How far below a program's folder a link is looked for. */
  private static final int LINK_DEPTH = 2;

  private final SearchedFiles files;
  private final Path root;
  private final Path etc;
  private final List<ResolvedPath> programs;
  private final Set<Path> wanted = new TreeSet<>();

  SystemSettings(SearchedFiles files, List<ResolvedPath> programs) {
    this.files = files;
    root = files.root();
    this.programs = programs;
    etc = root.resolve("etc");
  }

  List<ResolvedPath> find() {
    wanted.addAll(SystemFiles.matching(files, UNLINKED));
    addLinkedFolders();
    List<ResolvedPath> shown = new ArrayList<>();
    files.resolve(root.resolve(ALTERNATIVES)).ifPresent(shown::add);
    for (Path path : wanted) {
      // A folder is walked once for each name that it is wanted by, since each has its own links.
      Set<Path> seen = new HashSet<>();
      files.resolve(path).ifPresent(resolved -> addPublic(resolved, seen, shown));
    }
    return shown;
  }

  private void addLinkedFolders() {
    Set<String> names = new HashSet<>(files.namesIn(etc));
    for (String place : PROGRAM_FOLDERS) {
      for (String name : files.namesIn(root.resolve(place))) {
        if (names.contains(name) && mayBeLinked(etc.resolve(name))) {
          followLinks(root.resolve(place).resolve(name), LINK_DEPTH, etc.resolve(name));
        }
      }
    }
    SystemFiles.matching(files, JAVA_FOLDERS).forEach(this::followJavaLinks);
  }

  private void followJavaLinks(Path folder) {
    if (files.resolve(folder).isPresent()) {
      followLinks(folder, 1, etc);
    }
  }

  private boolean mayBeLinked(Path folder) {
    return !wanted.contains(folder)
        && !NEVER_BY_LINK.matcher(String.valueOf(folder.getFileName())).matches()
        && Files.isDirectory(folder, NOFOLLOW_LINKS);
  }

  /** Looks for one link that leads to {@code goal} or into it, and wants that folder of /etc. */
  private boolean followLinks(Path path, int depth, Path goal) {
    try {
      PosixFileAttributes attributes = SearchedFiles.attributesOf(path);
      if (attributes.isSymbolicLink()) {
        Path target = Files.readSymbolicLink(path);
        Path reached =
            (target.isAbsolute() ? Path.of(root + "/" + target) : path.resolveSibling(target))
                .normalize();
        if (!reached.startsWith(goal) || reached.equals(etc)) {
          return false;
        }
        Path folder = etc.resolve(reached.getName(etc.getNameCount()));
        return mayBeLinked(folder) ? wanted.add(folder) : wanted.contains(folder);
      }
      if (attributes.isDirectory() && depth > 0) {
        files.dependOn(path, attributes);
        for (Path child : childrenOf(path)) {
          if (followLinks(child, depth - 1, goal)) {
            return true;
          }
        }
      }
      return false;
    } catch (IOException missingOrClosed) {
      return false;
    }
  }

  private void addPublic(ResolvedPath path, Set<Path> seen, List<ResolvedPath> shown) {
    Path real = path.real();
    if (programs.stream().anyMatch(folder -> real.startsWith(folder.real()))) {
      shown.add(path);
      return;
    }
    List<Path> parts = new ArrayList<>();
    if (addPublicParts(real, parts)) {
      shown.add(path);
      return;
    }
    for (Path part : seen.add(real) ? parts : List.<Path>of()) {
      files.resolve(part).ifPresent(inner -> addPart(path, part, inner, seen, shown));
    }
  }

  /** A link among the parts is kept only if it leads to what is public, and wanted anyway. */
  private void addPart(
      ResolvedPath folder,
      Path part,
      ResolvedPath inner,
      Set<Path> seen,
      List<ResolvedPath> shown) {
    Map<Path, String> links = new LinkedHashMap<>(folder.links());
    links.putAll(inner.links());
    ResolvedPath named = new ResolvedPath(inner.real(), links, inner.attributes());
    if (inner.real().equals(part)) {
      shown.add(named);
    } else if (wanted.stream().anyMatch(inner.real()::startsWith)
        || programs.stream().anyMatch(program -> inner.real().startsWith(program.real()))) {
      addPublic(named, seen, shown);
    }
  }

  /**
   * Adds the largest parts of a file or folder that hold no secret.
   *
   * @return whether that is the whole of it
   */
  private boolean addPublicParts(Path path, List<Path> parts) {
    try {
      PosixFileAttributes attributes = SearchedFiles.attributesOf(path);
      // A link is only a name. What it leads to is judged where that lies.
      if (attributes.isSymbolicLink()) {
        return parts.add(path);
      }
      files.dependOn(path, attributes);
      if (attributes.isOther()
          || !attributes.permissions().contains(PosixFilePermission.OTHERS_READ)
          || SECRET_NAME.matcher(String.valueOf(path.getFileName())).matches()) {
        return false;
      }
      List<Path> inner = new ArrayList<>();
      boolean isWhole = true;
      for (Path child : attributes.isDirectory() ? childrenOf(path) : List.<Path>of()) {
        isWhole &= addPublicParts(child, inner);
      }
      parts.addAll(isWhole ? List.of(path) : inner);
      return isWhole;
    } catch (IOException closed) {
      return false;
    }
  }

  private static List<Path> childrenOf(Path folder) throws IOException {
    List<Path> children = new ArrayList<>();
    try (DirectoryStream<Path> stream = Files.newDirectoryStream(folder)) {
      stream.forEach(children::add);
    } catch (DirectoryIteratorException e) {
      throw new IOException(e);
    }
    return children;
  }
}
