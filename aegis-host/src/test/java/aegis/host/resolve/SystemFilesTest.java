package aegis.host.resolve;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a tool sees of made-up systems, which are laid out as the distributions' packages are. */
class SystemFilesTest {
  private Path root;

  @BeforeEach
  void makeRoot(@TempDir Path folder) throws IOException {
    root = folder.toRealPath();
    install("usr/bin/sh", "bin -> usr/bin");
  }

  /** Each entry is a file, or {@code LINK -> TARGET}. All are open to every user. */
  private void install(String... entries) throws IOException {
    for (String entry : entries) {
      String[] parts = entry.split(" -> ", -1);
      Path path = root.resolve(parts[0]);
      Files.createDirectories(path.getParent());
      for (Path folder = path.getParent(); !folder.equals(root); folder = folder.getParent()) {
        setMode(folder, "rwxr-xr-x");
      }
      if (parts.length == 2) {
        Files.createSymbolicLink(path, Path.of(parts[1]));
      } else {
        setMode(Files.writeString(path, "text"), "rw-r--r--");
      }
    }
  }

  private static void setMode(Path path, String mode) throws IOException {
    Files.setPosixFilePermissions(path, PosixFilePermissions.fromString(mode));
  }

  /** Returns those of the paths that a tool can open: each link on the way, and the file. */
  private List<String> reachable(String... paths) {
    FileView view =
        new FileView(new SystemFiles(root, Runnable::run).paths(), List.of(), List.of());
    return Stream.of(paths)
        .filter(
            path -> {
              ResolvedPath resolved = ResolvedPath.ifAny(root, root.resolve(path)).orElseThrow();
              return view.shows(resolved.real())
                  && resolved.links().keySet().stream()
                      .allMatch(
                          link -> view.shows(link) || view.links().containsKey(link.toString()));
            })
        .toList();
  }

  private void assertReachable(String... paths) {
    assertThat(reachable(paths)).containsExactly(paths);
  }

  /** Installs a program with settings, and searches once all folders are an hour old. */
  private SystemFiles searchSettledSystem() throws IOException {
    install(
        "usr/share/maven/inner/conf -> /etc/maven",
        "etc/maven/logging/levels",
        "usr/share/vim/doc/help",
        "etc/vim/vimrc",
        "usr/lib/jvm/jdk/bin/java",
        "etc/localtime -> /var/zones/utc",
        "var/zones/utc",
        "home/someone/notes");
    try (Stream<Path> tree = Files.walk(root)) {
      for (Path folder : tree.filter(path -> Files.isDirectory(path, NOFOLLOW_LINKS)).toList()) {
        Files.setLastModifiedTime(folder, FileTime.from(Instant.now().minusSeconds(3600)));
      }
    }
    SystemFiles files = new SystemFiles(root, Runnable::run);
    install("home/someone/more");
    assertThat(files.areCurrent()).as("after a change elsewhere").isTrue();
    return files;
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "etc/maven/logging/server.key",
        "usr/share/vim/doc/vimrc -> /etc/vim/vimrc",
        "usr/lib/jvm/jdk/conf -> /etc/vim",
        "etc/pki/java/cacerts",
        "usr/libexec/helper"
      })
  void aSearchIsOutOfDateOnceAFileThatMattersIsAdded(String entry) throws IOException {
    SystemFiles files = searchSettledSystem();
    install(entry);
    assertThat(files.areCurrent()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(strings = {"etc/maven/logging/levels", "etc/maven", "var/zones/utc"})
  void aSearchIsOutOfDateOnceAShownFileIsClosedToOthers(String path) throws IOException {
    SystemFiles files = searchSettledSystem();
    setMode(root.resolve(path), "rwx------");
    assertThat(files.areCurrent()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(strings = {"usr/share/maven/inner/conf", "etc/localtime"})
  void aSearchIsOutOfDateOnceALinkThatItFollowedIsRemoved(String link) throws IOException {
    SystemFiles files = searchSettledSystem();
    Files.delete(root.resolve(link));
    assertThat(files.areCurrent()).isFalse();
  }

  @Test
  void aSearchOfFoldersThatHadJustChangedIsNotTrustedAgain() throws IOException {
    Files.setLastModifiedTime(root, FileTime.from(Instant.now()));
    assertThat(new SystemFiles(root, Runnable::run).areCurrent()).isFalse();
  }

  @Test
  void aProgramsSettingsAreFoundByItsLinkButNotItsPasswords() throws IOException {
    install(
        "usr/share/maven/conf -> /etc/maven",
        "etc/maven/m2.conf",
        "etc/maven/logging/simplelogger.properties",
        "etc/maven/settings.xml",
        "usr/lib/R/etc/Renviron -> ../../../../etc/R/Renviron",
        "etc/R/Renviron",
        "etc/R/closed",
        "etc/R/server.key",
        "etc/R/shadow-link -> /etc/shadow",
        "etc/shadow");
    setMode(root.resolve("etc/R/closed"), "rw-r-----");

    assertReachable(
        "usr/share/maven/conf/m2.conf",
        "etc/maven/logging/simplelogger.properties",
        "usr/lib/R/etc/Renviron");
    assertThat(
            reachable(
                "etc/maven/settings.xml",
                "etc/R/closed",
                "etc/R/server.key",
                "etc/R/shadow-link",
                "etc/shadow"))
        .isEmpty();
  }

  @Test
  void noLinkShowsTheMachinesIdentityAccountsOrKeys() throws IOException {
    String[] secrets = {
      "etc/ssl/private/site.pem",
      "etc/ssl/site.pem",
      "etc/ssh/ssh_host_rsa_key.pub",
      "etc/systemd/app.service",
      "etc/environment",
      "etc/npmrc",
      "etc/pip.conf",
      "etc/machine-id",
      "etc/hostname",
      "etc/passwd",
      "etc/unlinked/app.conf"
    };
    install(secrets);
    install(
        "etc/ssl/certs/bundle.crt",
        "usr/lib/ssl/private -> /etc/ssl/private",
        "usr/lib/ssh/etc -> /etc/ssh",
        "usr/lib/systemd/etc -> /etc/systemd",
        "usr/lib/environment.d/99.conf -> /etc/environment",
        "usr/share/npm/npmrc -> /etc/npmrc",
        "usr/share/unlinked/all -> /etc",
        "usr/lib/jvm/odd/conf -> /etc/machine-id");

    assertThat(reachable(secrets)).isEmpty();
    assertReachable("etc/ssl/certs/bundle.crt");
  }

  @Test
  void debianHasItsJavaPhpAndChromium() throws IOException {
    install(
        "usr/lib/jvm/java-17-openjdk-amd64/conf/net.properties ->"
            + " /etc/java-17-openjdk/net.properties",
        "usr/lib/jvm/java-8-openjdk-amd64/jre/lib/net.properties ->"
            + " /etc/java-8-openjdk/net.properties",
        "etc/java-8-openjdk/net.properties",
        "etc/java-17-openjdk/net.properties",
        "etc/java-17-openjdk/security/java.security",
        "etc/java-17-openjdk/management/jmxremote.password",
        "etc/php/8.2/mods-available/json.ini",
        "etc/php/8.2/cli/conf.d/json.ini -> /etc/php/8.2/mods-available/json.ini",
        "etc/php/8.2/fpm/pool.d/www.conf",
        "etc/chromium.d/default-flags");

    assertReachable(
        "etc/java-8-openjdk/net.properties",
        "etc/java-17-openjdk/security/java.security",
        "etc/php/8.2/cli/conf.d/json.ini",
        "etc/chromium.d/default-flags");
    assertThat(
            reachable(
                "etc/java-17-openjdk/management/jmxremote.password",
                "etc/php/8.2/fpm/pool.d/www.conf"))
        .isEmpty();
  }

  @Test
  void archHasItsJavaAndCertificates() throws IOException {
    install(
        "usr/lib/jvm/java-21-openjdk/conf -> /etc/java21-openjdk",
        "etc/java21-openjdk/security/java.security",
        "etc/ca-certificates/extracted/tls-ca-bundle.pem",
        "etc/ssl/cert.pem -> ../ca-certificates/extracted/tls-ca-bundle.pem");

    assertReachable("usr/lib/jvm/java-21-openjdk/conf/security/java.security", "etc/ssl/cert.pem");
  }

  @Test
  void rhelHasItsBundleButNotAKeyBesideIt() throws IOException {
    install(
        "etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
        "etc/pki/ca-trust/extracted/java/cacerts",
        "etc/pki/java/cacerts -> /etc/pki/ca-trust/extracted/java/cacerts",
        "etc/pki/tls/certs/ca-bundle.crt -> /etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
        "etc/pki/tls/certs/sendmail.pem",
        "etc/pki/tls/private/localhost.pem",
        "etc/ssl/certs -> ../pki/tls/certs");
    setMode(root.resolve("etc/pki/tls/certs/sendmail.pem"), "rw-------");

    assertReachable(
        "etc/pki/tls/certs/ca-bundle.crt", "etc/ssl/certs/ca-bundle.crt", "etc/pki/java/cacerts");
    assertThat(reachable("etc/ssl/certs/sendmail.pem", "etc/pki/tls/private/localhost.pem"))
        .isEmpty();
  }

  @Test
  void fedoraWithoutTheOldBundlesHasItsHashedFolder() throws IOException {
    install(
        "etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
        "etc/pki/ca-trust/extracted/pem/directory-hash/root.pem",
        "etc/pki/tls/certs/0123abcd.0 -> /etc/pki/ca-trust/extracted/pem/directory-hash/root.pem",
        "etc/pki/tls/openssl.d/pkcs11.conf");

    assertReachable(
        "etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
        "etc/pki/tls/certs/0123abcd.0",
        "etc/pki/tls/openssl.d/pkcs11.conf");
  }

  @Test
  void openSuseHasItsCertificatesUnderVar() throws IOException {
    install(
        "var/lib/ca-certificates/ca-bundle.pem",
        "var/lib/ca-certificates/pem/root.pem",
        "var/lib/other/data",
        "etc/ssl/ca-bundle.pem -> ../../var/lib/ca-certificates/ca-bundle.pem",
        "etc/ssl/certs -> ../../var/lib/ca-certificates/pem");

    assertReachable("etc/ssl/ca-bundle.pem", "etc/ssl/certs/root.pem");
    assertThat(reachable("var/lib/other/data")).isEmpty();
  }

  @Test
  void theNixStoreIsTheSystemsOnlyOnNixOs() throws IOException {
    install(
        "nix/store/abc-coreutils/bin/ls",
        "nix/store/def-system/sw/bin/ls -> /nix/store/abc-coreutils/bin/ls",
        "nix/store/ghi-cacert/bundle.crt",
        "nix/store/jkl-etc/ssl/certs/ca-certificates.crt -> /nix/store/ghi-cacert/bundle.crt",
        "etc/static -> /nix/store/jkl-etc",
        "etc/ssl/certs/ca-certificates.crt -> /etc/static/ssl/certs/ca-certificates.crt",
        "run/current-system -> /nix/store/def-system");
    assertThat(reachable("nix/store/abc-coreutils/bin/ls")).isEmpty();

    install("etc/NIXOS");

    assertReachable("run/current-system/sw/bin/ls", "etc/ssl/certs/ca-certificates.crt");
  }
}
