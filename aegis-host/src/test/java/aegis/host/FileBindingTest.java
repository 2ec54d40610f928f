package aegis.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.api.Capability;
import aegis.host.config.Config;
import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import aegis.spi.FileGrant;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FileBindingTest extends HostFixture {
  @Test
  void withNoGrantAToolSeesOnlyTheSystemReadOnly() {
    SandboxSpec spec = specOf(grant(tool("true")));

    assertThat(spec.workingDirectory()).isEqualTo(work.toString());
    assertThat(spec.files()).allMatch(file -> file.isSystem() && !file.isWritable());
    assertThat(spec.files())
        .extracting(FileGrant::path)
        .contains("/usr/bin", "/usr/lib")
        .doesNotContain("/", "/usr", "/usr/src", "/etc", "/etc/shadow", "/etc/ssl", "/home");
  }

  @Test
  void aGrantThatIsALinkShowsItsTargetUnderBothNames() throws IOException {
    folder("../real/data");
    link("../hop", scratch + "/real");
    link("data", "../hop/data");

    SandboxSpec spec = specOf(grant(tool("true").read(Path.of("data"))));

    assertThat(granted(spec)).containsExactly("read real/data");
    assertThat(spec.links())
        .containsEntry(work + "/data", "../hop/data")
        .containsEntry(scratch + "/hop", scratch + "/real");
  }

  @Test
  void aLinkInsideAGrantAddsNothing() throws IOException {
    folder("../outside");
    link("escape", "../outside");

    SandboxSpec spec = specOf(grant(tool("true").read(work)));

    assertThat(granted(spec)).containsExactly("read work");
    assertThat(spec.links()).doesNotContainKey(work + "/escape");
  }

  @Test
  void dotsAfterALinkAreFollowedAsTheKernelDoes() throws IOException {
    folder("../real/deep");
    folder("../real/data");
    folder("data");
    link("deep", "../real/deep");

    assertThat(granted(specOf(grant(tool("true").read(Path.of("deep/../data"))))))
        .containsExactly("read real/data");
  }

  @Test
  void linksAreFollowedOnceWhenTheToolIsGranted() throws IOException {
    folder("first");
    folder("second");
    Path link = link("current", "first");
    Capability tool = grant(tool("true").read(link));

    Files.delete(link);
    link("current", "second");

    assertThat(granted(specOf(tool))).containsExactly("read work/first");
  }

  @Test
  void oddNamesAndSingleFilesAreGrantedAsTheyAre() throws IOException {
    Path odd = folder("my dir,v1:é");
    Path single = file("one.txt", "");

    assertThat(specOf(grant(tool("true").read(odd).write(single))).files())
        .contains(FileGrant.read(odd.toString(), true), FileGrant.write(single.toString(), false));
  }

  @Test
  void anInnerGrantWinsAndEachFolderOnTheWayIsPinned() throws IOException {
    Tool.Builder tool =
        tool("true").read(folder("a/b/.git")).write(work).write(folder("a/b/.git/tmp"));

    assertThat(granted(specOf(grant(tool))))
        .containsExactly(
            "write work",
            "write work/a",
            "write work/a/b",
            "read work/a/b/.git",
            "write work/a/b/.git/tmp");
  }

  @Test
  void grantsThatAddNothingAreLeftOut() throws IOException {
    Tool.Builder tool =
        tool("true")
            .read(folder("in"))
            .read(folder("in/x"))
            .read(folder("out"))
            .write(folder("out"));

    assertThat(granted(specOf(grant(tool)))).containsExactly("read work/in", "write work/out");
  }

  @Test
  void theConfigPluginsAndStateStayReadOnlyInsideAWriteGrant() throws IOException {
    folder("../plugins");
    Path config =
        file("aegis.yaml", "tools: {t: {rung: unconfined, command: ['true'], write: ..}}");

    assertThat(granted(specOf(host().grant(Config.read(config).tool("t")).capability())))
        .containsExactly(
            "write " + scratch, "read plugins", "read state", "write work", "read work/aegis.yaml");
  }

  @Test
  void aPluginThatIsALinkHasItsTargetGuardedToo() throws IOException {
    folder("../plugins");
    file("built.jar", "");
    link("../plugins/rung.jar", "../work/built.jar");

    assertThat(granted(specOf(grant(tool("true").write(scratch)))))
        .contains("read plugins", "read work/built.jar");
  }

  @Test
  void aWriteGrantOnOrInsideAGuardedFolderIsRefused() throws IOException {
    assertThat(refusal(tool("true").write(folder("../plugins")))).contains("cannot be writable");
    assertThat(refusal(tool("true").write(folder("../state/x")))).contains("cannot be writable");
  }

  @Test
  void aToolThatCouldCreateThePluginFolderIsRefused() throws IOException {
    assertThat(refusal(tool("true").write(scratch)))
        .contains("the tool could create " + scratch + "/plugins");

    link("../plugins", "work/later/plugins");
    assertThat(refusal(tool("true").write(work))).contains("the tool could create");
    assertThat(check(tool("true").write(folder("elsewhere"))).problem()).isEmpty();
  }

  @Test
  void aProtectedPathIsGuardedOnceItExists() throws IOException {
    Aegis host = start(builder().rung(rung).protect(work.resolve("aegis.yaml")));
    Tool tool = tool("true").write(work).build();
    assertThat(granted(specOf(host.grant(tool).capability()))).containsExactly("write work");

    file("aegis.yaml", "");

    assertThat(granted(specOf(host.grant(tool).capability())))
        .containsExactly("write work", "read work/aegis.yaml");
  }

  @Test
  void aToolThatCouldRedirectTheWayToThePluginsIsRefused() throws IOException {
    folder("../real");
    link("hop", "../real");
    link("../plugins", "work/hop");

    assertThat(refusal(tool("true").write(work)))
        .contains("could redirect the link " + work + "/hop");
  }

  @Test
  void aToolCannotWidenItsNextRunBySwappingAGrantForALink() throws IOException {
    folder("../private");
    folder("own");
    link("out", "../private");
    link("alias", "own");
    link("to-git", ".git");

    assertThat(refusal(tool("true").write(work).write(Path.of("out"))))
        .startsWith("write: " + work + "/out is a link that the tool could point at any file")
        .endsWith("If you mean " + scratch + "/private, grant that instead");
    assertThat(refusal(tool("true").write(work).read(Path.of("out")))).startsWith("read: ");
    assertThat(refusal(tool("true").write(work).read(folder(".git")).write(Path.of("to-git"))))
        .contains("to-git is a link");
    assertThat(check(tool("true").write(work).write(Path.of("alias"))).problem()).isEmpty();
  }

  @Test
  void checkNotesALinkThatAnotherToolCanRedirect() throws IOException {
    folder("../data");
    Tool reader = tool("true").read(link("data", "../data")).build();
    Tool writer = tool("true").write(work).build();

    assertThat(host().check(List.of(reader, writer)).get(0).notes())
        .singleElement()
        .asString()
        .startsWith(work + "/data is a link that tool \"sample\" can point at any file");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          absent     | does not exist. Create it
          dangling   | does not exist
          *.txt      | Wildcards and variables are not expanded
          $HOME/x    | Wildcards and variables are not expanded
          a, b       | write a list
          a\\b       | Write / between folders
          loop       | its links form a loop
          /          | would hand over
          /proc/self | would hand over
          /sys       | would hand over
          /dev/null  | would hand over
          to-proc    | would hand over
          """)
  void anUnfitGrantIsRefusedWithItsCause(String path, String cause) throws IOException {
    link("dangling", "absent");
    link("loop", "loop");
    link("to-proc", "/proc");

    assertThat(refusal(tool("true").read(Path.of(path)))).startsWith("read: ").contains(cause);
  }

  @Test
  void aPipeCannotBeGranted() throws Exception {
    assertThat(new ProcessBuilder("mkfifo", work + "/pipe").start().waitFor()).isZero();

    assertThat(refusal(tool("true").write(Path.of("pipe")))).contains("a socket, pipe or device");
  }

  @Test
  void aMissingWorkingDirectoryIsRefused() {
    assertThat(refusal(tool("true").directory(work.resolve("gone")))).contains("gone is gone");
  }

  @Test
  void aStateFolderThatOthersCanWriteIsRefused() throws IOException {
    check(tool("true"));
    Path cache = rung.probes.get(0).cache();
    assertThat(Files.getPosixFilePermissions(cache)).allMatch(p -> p.name().startsWith("OWNER"));

    Files.setPosixFilePermissions(cache, PosixFilePermissions.fromString("rwxrwxrwx"));

    assertThatThrownBy(this::host).hasMessageContaining("another user can write to " + cache);
    assertThatThrownBy(() -> builder().state(file("plain", "")).build())
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining("Set AEGIS_STATE");
  }
}
