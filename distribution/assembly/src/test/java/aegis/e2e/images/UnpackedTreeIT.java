package aegis.e2e.images;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.TemporaryEngine;
import aegis.e2e.fixture.TestImages;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An imported image has the same files as an engine gives it. */
class UnpackedTreeIT {
  /**
   * Lists each file's type, mode, target, time and content. It leaves out what Aegis never makes:
   * devices and set-id bits.
   */
  private static final String LIST =
      """
      list() (
        cd "$1"
        {
          find . -mindepth 1 -type d -printf '%p folder %m\\n' -o -type l -printf '%p link %l\\n' \\
            -o -type f -printf '%p file %m %s %Ts\\n' | sed -E "$2"
          find . -type f -exec md5sum {} +
        } | sort
      )
      compare() {
        list "$AEGIS_STATE"/images-0/images/*/root '' >ours
        list "$1" 's/ (file|folder) [246]([0-7]{3})/ \\1 \\2/' >theirs
        diff ours theirs
        cat ours
      }
      """;

  private static String compare(String engine, String script) throws IOException {
    return new TemporaryEngine(engine, User.BUILDER)
        .shell(UserWorkspace.of(User.BUILDER), LIST + script)
        .succeed()
        .stdout();
  }

  @Test
  void aDebianRootIsAsPodmanUnpacksIt() throws IOException {
    String script =
        """
        export STORAGE_DRIVER=overlay
        set -- podman --root "$PWD/store" --runroot /run/overlay
        "$@" load -qi '%s' >&2
        "$AEGIS" image import '%1$s' >&2
        compare "$("$@" image mount localhost/python)"
        """;
    String files = compare("podman", script.formatted(TestImages.PYTHON.archive()));

    assertThat(files)
        .hasSizeGreaterThan(200_000)
        .contains(
            "./app/sealed folder 555", "./app/set-uid file 755", "./app/opaque/new", "./app/é ü")
        .doesNotContain("./app/removed", "./app/opaque/inner");
  }

  /** Here the engine writes the layers, their whiteouts and the archive. */
  @ParameterizedTest
  @CsvSource({"podman, --format=oci-archive", "docker, ''"})
  void whatAnEngineSavesIsAsItExportsIt(String engine, String flag) throws IOException {
    String script =
        """
        set -- %s run --network none --ulimit nofile=1024 --ulimit nproc=1024
        "$@" --name one localhost/small sh -ec '
          mkdir -p /a/b /c && echo 1 >/a/b/old && echo 2 >/c/file && ln /c/file /c/same'
        $1 commit one localhost/one >&2
        "$@" --name two localhost/one sh -ec '
          rm -r /a /bin/vi && mkdir /a && echo 3 >/a/new && chmod 555 /a && ln -sf /a /c/file'
        $1 commit two localhost/two >&2
        $1 save %s localhost/two | gzip -1 | "$AEGIS" image import - >&2
        "$AEGIS" run --image two -- cat /c/same /c/file/new
        mkdir exported
        $1 export "$($1 create localhost/two)" | tar -xpC exported
        for root in exported "$AEGIS_STATE"/images-0/images/*/root; do
          # An engine adds these to a container.
          (cd "$root" && rm -rf .dockerenv dev proc sys run etc/{hostname,hosts,mtab,resolv.conf})
        done
        compare exported
        """;
    String files = compare(engine, script.formatted(engine, flag));

    assertThat(files)
        .startsWith("2\n3\n")
        .contains("./a folder 555")
        .doesNotContain("./a/b", "./bin/vi ");
  }
}
