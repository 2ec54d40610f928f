package aegis.cli.grants;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Says why a grant is dangerous. It knows the common cases, and no others. */
final class Dangers {
  private static final List<String> SECRETS_IN_HOME =
      List.of(
          (".ssh .gnupg .aws .azure .kube .docker .netrc .git-credentials .npmrc .pypirc .pgpass"
                  + " .my.cnf .vault-token .password-store .mozilla .m2/settings.xml"
                  + " .m2/settings-security.xml .gradle/gradle.properties .cargo/credentials"
                  + " .cargo/credentials.toml .config/gcloud .config/gh .config/pip .config/rclone"
                  + " .config/google-chrome .config/chromium .local/share/keyrings")
              .split(" ", -1));

  private static final List<String> SYSTEM_SECRETS =
      List.of(
          ("/etc/shadow /etc/gshadow /etc/sudoers /etc/ssh /etc/ssl/private /etc/pki/tls/private"
                  + " /etc/maven/settings.xml /etc/npmrc /etc/pip.conf /etc/environment")
              .split(" ", -1));

  private static final Pattern SECRET_NAME =
      Pattern.compile(
          "\\.env(\\..*)?|id_(rsa|ecdsa|ed25519)|\\.?npmrc|credentials.*|.*\\.(key|p12|pfx|kdbx)");

  private static final Pattern SYSTEM_FOLDER =
      Pattern.compile("/(etc|usr|s?bin|lib[^/]*|boot|var/(lib|spool))(/.*)?");

  private static final Pattern INTERNAL_HOST =
      Pattern.compile(
          "(10|127|169\\.254|192\\.168|172\\.(1[6-9]|2\\d|3[01]))\\.[\\d.]+:\\d+|\\[f[cde].*"
              + "|(localhost|.*\\.internal):\\d+");

  private final UserHome home;

  Dangers(UserHome home) {
    this.home = home;
  }

  Optional<String> ofRead(Path path) {
    Path real = GrantedFiles.realOf(path).orElse(path);
    if (home.path().startsWith(real)) {
      return Optional.of("it holds all of your home folder");
    }
    if (Stream.of(path, real)
        .anyMatch(p -> SECRET_NAME.matcher(String.valueOf(p.getFileName())).matches())) {
      return Optional.of("it may hold keys or passwords");
    }
    return Stream.concat(
            SECRETS_IN_HOME.stream().map(home.path()::resolve),
            SYSTEM_SECRETS.stream().map(Path::of))
        .filter(Files::exists)
        .flatMap(secret -> Stream.concat(Stream.of(secret), GrantedFiles.realOf(secret).stream()))
        .filter(secret -> real.startsWith(secret) || secret.startsWith(real))
        .findFirst()
        .map(
            secret ->
                real.startsWith(secret)
                    ? "it may hold keys or passwords"
                    : "it holds " + secret + ", which may hold keys or passwords");
  }

  Optional<String> ofWrite(Path path) {
    boolean runsLater =
        SYSTEM_FOLDER.matcher(path.toString()).matches()
            || path.toString().contains("/.git/hooks")
            || AutoRunFiles.in(path).contains(path)
            || AutoRunFiles.in(home.path()).stream().anyMatch(path::startsWith);
    return ofRead(path)
        .or(
            () ->
                Optional.of("what is written there may later run unconfined")
                    .filter(unused -> runsLater));
  }

  static Optional<String> ofEndpoint(String endpoint) {
    return INTERNAL_HOST.matcher(endpoint).matches()
        ? Optional.of("it is a service of this machine or its network, which may trust any caller")
        : Optional.empty();
  }
}
