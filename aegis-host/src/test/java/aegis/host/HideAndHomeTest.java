package aegis.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.api.Capability;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Restriction;
import aegis.api.Session;
import aegis.host.config.ConfigException;
import aegis.spi.Feature;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the host decides for hide, home, cwd and allow-trace. The kit tests what rungs enforce. */
class HideAndHomeTest extends HostFixture {
  private static final Path HERE = Path.of(".");

  private static Capability narrowed(Capability parent, Restriction restriction) {
    return parent.delegate(restriction).capability();
  }

  @Test
  void theFoldersAboveAHiddenPathCannotBeMovedAndAnInnerHiddenPathAddsNothing() throws IOException {
    Path keys = file("a/b/keys/one", "text").getParent();

    SandboxSpec spec = specOf(grant(tool("true").write(HERE).hide(keys.resolve("one")).hide(keys)));

    assertThat(spec.hidden()).containsExactly(keys.toString());
    assertThat(granted(spec)).containsExactly("write work", "write work/a", "write work/a/b");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          missing      | does not exist
          *.env        | Wildcards
          ../outside   | is in no grant
          to-outside   | leads to
          to-file      | a link that the tool could point elsewhere
          .            | holds the working directory
          docs         | would hide the grant
          """)
  void aPathThatCannotBeHiddenIsRefusedWithTheCause(String path, String cause) throws IOException {
    file("../outside", "text");
    file("file", "text");
    link("to-outside", "../outside");
    link("to-file", "file");

    assertThat(refusal(tool("true").write(HERE).read(folder("docs/public")).hide(Path.of(path))))
        .contains("hide: ", cause);
  }

  @Test
  void aBadHomeOrWorkingDirectoryIsRefusedWithTheCause() throws IOException {
    Path file = file("file", "text");

    assertThat(refusal(tool("true").home(file))).contains("home: ", "is a file");
    assertThat(refusal(tool("true").home(Path.of("missing")))).contains("home: ", "Create it");
    assertThat(refusal(tool("true").home(scratch.resolve("state")))).contains("cannot be writable");
    assertThat(refusal(tool("true").cwd(file))).contains("cwd: ", "is a file");
    assertThat(refusal(tool("true").cwd(Path.of("missing")))).contains("cwd: ", "does not exist");
    assertThat(refusal(tool("true").cwd(Path.of("/proc")))).contains("cwd: ", "ordinary folder");
    assertThatThrownBy(tool("true").home(work).env("HOME", "/x")::build)
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining("Remove it from env");
  }

  @Test
  void aRungWithoutTheFeatureRefusesTheToolOrTheDelegation() throws IOException {
    Path file = file("file", "text");
    UnconfinedRung plain = new UnconfinedRung("plain", Feature.HIDE, Feature.TRACE);
    Capability reader = grant(tool("true").rung("plain").read(HERE), plain);

    assertThat(refusal(tool("true").rung("plain").read(HERE).hide(file), plain))
        .contains("cannot hide");
    assertThat(refusal(tool("true").rung("plain").allowTrace(), plain)).contains("trace");
    assertThatThrownBy(() -> reader.delegate(Restriction.none().withHidden(List.of(file))))
        .hasMessageContaining("cannot be hidden");
  }

  @Test
  void aCommandStartsAtTheWorkingDirectoryAndGrantsDoNot() throws IOException {
    script("sub/run", "#!/bin/sh\n");
    folder("data");

    SandboxSpec spec = specOf(grant(tool("./run").cwd(Path.of("sub")).read(Path.of("data"))));

    assertThat(spec.workingDirectory()).isEqualTo(work + "/sub");
    assertThat(granted(spec)).containsExactly("read work/data", "read work/sub/run");
  }

  @Test
  void aHomeIsAWriteGrantThatADelegateCanGiveUpButNotRegain() throws IOException {
    Path home = folder("home");
    Capability tool = grant(tool("printenv", "HOME").home(home).allowTrace());
    Capability homeless = narrowed(tool, Restriction.none().withoutHome().withoutTrace());
    Capability reader = narrowed(tool, Restriction.none().withOnlyFiles(List.of(home), List.of()));

    assertThat(check(tool("true").home(home)).canLeak()).isTrue();
    assertThat(tool.invoke(Request.empty()).stdoutText()).isEqualTo(home + "\n");
    assertThat(specOf(tool).allowsTrace()).isTrue();
    assertThat(specOf(reader).lastingHome()).isEmpty();
    SandboxSpec less = specOf(narrowed(homeless, Restriction.none()));
    assertThat(less.lastingHome()).isEmpty();
    assertThat(less.allowsTrace()).isFalse();
    assertThat(granted(less)).isEmpty();
  }

  @Test
  void noDelegateUncoversAHiddenPathOrLearnsWhatIsInIt() throws IOException {
    Path keys = file("sub/keys/one", "text").getParent();
    link("sub/keys/out", "..");
    Capability tool = grant(tool("true").write(HERE).hide(keys));

    for (String name : List.of("", "one", "missing", "out")) {
      List<Path> paths = List.of(keys.resolve(name));
      assertThatThrownBy(() -> tool.delegate(Restriction.none().withOnlyFiles(paths, List.of())))
          .hasMessage(
              "this capability has no %s to read, and delegation only narrows", paths.get(0));
    }
    Capability inner =
        narrowed(tool, Restriction.none().withOnlyFiles(List.of(Path.of("sub")), List.of()));
    assertThat(specOf(inner).hidden()).containsExactly(keys.toString());
  }

  @Test
  void aSessionIsSeveredWhenAHiddenFileIsReplacedButNotWhenItIsEdited() throws Exception {
    Path token = file("token", "one");
    try (Session session = grant(tool("cat").read(HERE).hide(token)).open(Request.empty())) {
      Files.writeString(token, "two");
      assertThat(session.await(Duration.ofMillis(300))).isEmpty();

      Files.move(file("saved", "three"), token, StandardCopyOption.ATOMIC_MOVE);

      assertThat(session.await()).isInstanceOf(Outcome.Severed.class);
      assertThat(session.await().message()).contains("hidden");
    }
  }

  @Test
  void aSingleWritableFileGetsANoteWithTheGrantThatEditorsNeed() throws IOException {
    Path notes = file("notes.txt", "text");

    assertThat(check(tool("true").write(notes)).notes())
        .singleElement()
        .asString()
        .endsWith("add --write " + work);
    assertThat(check(tool("true").write(notes).write(HERE)).notes()).isEmpty();
  }
}
