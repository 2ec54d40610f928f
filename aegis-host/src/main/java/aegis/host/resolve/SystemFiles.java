package aegis.host.resolve;

import aegis.host.environment.SearchPath;
import java.io.File;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The system's programs and libraries, and the few parts of {@code /etc} that they need. */
final class SystemFiles {
  static final SearchPath PATH =
      SearchPath.parse("/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin");

  /** Of /usr, only these: /usr/src and the like often hold someone's own work. */
  private static final Pattern USR = Pattern.compile("s?bin|lib.*|include|share|local|.*-linux-.*");

  private static final Pattern ROOT = Pattern.compile("s?bin|lib(32|64|x32)?");
  private static final Pattern ETC =
      Pattern.compile(
          "alternatives|ld\\.so\\.cache|ld-musl-.*\\.path|localtime|os-release|mime\\.types"
              + "|protocols|services|fonts|terminfo|perl|crypto-policies|java|java-\\d+-openjdk");

  /** Public certificates and settings only: private keys lie beside them. */
  private static final List<String> TRUST =
      List.of(
          "/etc/ssl/certs",
          "/etc/ssl/cert.pem",
          "/etc/ssl/openssl.cnf",
          "/etc/pki/ca-trust",
          "/etc/pki/tls/cert.pem",
          "/etc/pki/tls/openssl.cnf",
          "/etc/ca-certificates/extracted");

  private SystemFiles() {}

  /** Returns those that this machine has. */
  static List<ResolvedPath> find() {
    return Stream.of(
            named("/", ROOT), named("/usr", USR), named("/etc", ETC), TRUST.stream().map(Path::of))
        .flatMap(paths -> paths)
        .flatMap(path -> ResolvedPath.ifAny(path).stream())
        .toList();
  }

  private static Stream<Path> named(String folder, Pattern names) {
    String[] children = Objects.requireNonNullElse(new File(folder).list(), new String[0]);
    return Arrays.stream(children)
        .filter(name -> names.matcher(name).matches())
        .map(name -> Path.of(folder, name));
  }
}
