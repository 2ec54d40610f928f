package aegis.cli.grants;

import aegis.cli.grants.DeniedFiles.Denial;
import aegis.spi.AccessAttempt.Kind;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Recognises the denials that runtimes meet in any sandbox, and carry on after. */
final class HarmlessProbes {
  private static final Pattern SYSTEM =
      Pattern.compile(
          "/(tmp|var|var/tmp|usr|opt|home|etc|etc/ssl)"
              + "|/(run|var/run|var/cache|var/lib/dbus|tmp/hsperfdata_[^/]*|tmp/\\.X11-unix)(/.*)?"
              + "|/\\.dockerenv"
              + "|/etc/(passwd|group|hosts|host\\.conf|resolv\\.conf|nsswitch\\.conf|gai\\.conf|networks"
              + "|ld\\.so\\..*|locale\\..*|default/locale|timezone|machine-id|mtab|fstab|inputrc|shells"
              + "|bash\\.bashrc|profile(\\.d)?|login\\.defs|selinux|debuginfod|gdb|gnutls|gss|ldap|xdg"
              + "|xattr\\.conf|debian_version|.*-release|apt|dconf|gtk-.*|glvnd|vulkan|gcrypt"
              + "|gitattributes|python3|papersize)(/.*)?");

  private static final Pattern OPTIONAL_SETTINGS =
      Pattern.compile(
          ".*/(etc/|\\.)(gitconfig|npmrc|pip\\.conf|wgetrc|curlrc|(maven|m2)/settings\\.xml)");

  private static final Pattern IN_HOME =
      Pattern.compile(
          "\\.(cache|config|local|local/(share|state|lib|bin)|m2|npm)"
              + "|\\.(cache/(fontconfig|mesa.*|JNA|node)|npm/(_logs|_update-notifier.*|_timing.*)|java"
              + "|terminfo|inputrc|fonts.*|config/fontconfig|local/share/fonts|pki|dbus|Xauthority"
              + "|.*_history|lesshst|viminfo|wget-hsts|bashrc|bash_profile|profile)(/.*)?");

  private final UserHome home;
  private final Path cwd;
  private final boolean succeeded;
  private final boolean ranPython;
  private final GrantedFiles granted;

  HarmlessProbes(
      UserHome home, Path cwd, GrantedFiles granted, boolean succeeded, List<String> programs) {
    this.home = home;
    this.cwd = cwd;
    this.granted = granted;
    this.succeeded = succeeded;
    ranPython = programs.stream().anyMatch(name -> name.matches("python[\\d.]*"));
  }

  boolean contains(Denial denial) {
    Path path = denial.path();
    if (denial.kind() == Kind.WRITE) {
      return path.startsWith("/var/cache") || path.startsWith("/run");
    }
    if (SYSTEM.matcher(path.toString()).matches()
        || home.relative(path).filter(IN_HOME.asMatchPredicate()).isPresent()) {
      return true;
    }
    if (denial.kind() == Kind.EXAMINE) {
      // The folders on the way to the working directory or to a grant exist in the sandbox.
      return succeeded || cwd.startsWith(path) || granted.hasGrantInside(path);
    }
    // Python lists the working directory, or the script's folder, in search of modules.
    boolean isSearched = path.equals(cwd) || granted.hasGrantInside(path);
    return ranPython && isSearched && (succeeded || !holdsUnseenModule(path));
  }

  /** Programs work without these files, though differently. */
  static boolean isOptionalSetting(Denial denial) {
    return denial.kind() != Kind.WRITE
        && OPTIONAL_SETTINGS.matcher(denial.path().toString()).matches();
  }

  private boolean holdsUnseenModule(Path folder) {
    try (Stream<Path> files = Files.walk(folder, 2)) {
      return files.anyMatch(
          file -> file.toString().endsWith(".py") && granted.innermost(file).isEmpty());
    } catch (IOException | UncheckedIOException closed) {
      return true;
    }
  }
}
