package aegis.init;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import aegis.linux.CurrentProcess;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.AlphaChars;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The real init starts nothing for a setup that it does not wholly understand. */
class SetupRefusalTest {
  private static final String INIT = "target/classes/aegis/init/init-" + CurrentProcess.machine();
  private static final int EPROTO = 71;

  @TempDir Path folder;

  private Path mark() {
    return folder.resolve("started");
  }

  /** Returns steps that make the init execute a program, which creates the marker file. */
  private List<String> marking(String role) {
    return new ArrayList<>(
        List.of("role", role, "", "run", "/usr/bin/touch", "", "run", mark().toString(), ""));
  }

  private static byte[] setup(int version, List<String> words) {
    return new Frame(FrameType.SETUP, version, Frame.strings(FrameType.SETUP, words).payload())
        .encoded();
  }

  private static Process send(byte[] bytes) throws IOException {
    Process init = new ProcessBuilder(INIT).start();
    try (OutputStream channel = init.getOutputStream()) {
      channel.write(bytes);
    }
    return init;
  }

  private static String refusal(byte[] bytes) throws Exception {
    Process init = send(bytes);
    Frame error = Frame.read(init.getInputStream()).orElseThrow();
    assertThat(init.waitFor()).isEqualTo(1);
    assertThat(error.type()).isEqualTo(FrameType.ERROR);
    assertThat(error.error().error()).isEqualTo(InitError.PROTOCOL);
    assertThat(error.error().errno()).isEqualTo(EPROTO);
    return error.error().reason();
  }

  private void assertRefused(byte[] bytes, String cause) throws Exception {
    assertThat(refusal(bytes)).contains(cause);
    assertThat(mark()).doesNotExist();
    assertThat(send(setup(InitProtocol.VERSION, marking("engine"))).waitFor()).isZero();
    assertThat(mark()).exists();
    Files.delete(mark());
  }

  @Test
  void anUnknownOrMissingRoleIsRefused() throws Exception {
    assertRefused(setup(InitProtocol.VERSION, marking("jial")), "unknown role \"jial\"");
    assertRefused(
        setup(InitProtocol.VERSION, marking("").subList(3, 9)), "without the step \"role\"");
  }

  @Test
  void anotherVersionIsRefused() throws Exception {
    assertRefused(setup(0, marking("engine")), "version 0 of the protocol");
    assertRefused(
        setup(InitProtocol.VERSION + 1, marking("engine")),
        "this init has version " + InitProtocol.VERSION);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          deny-all    | ''   | ''   | unknown step "deny-all"
          cgroup      | /a   | ''   | "cgroup" in the role "engine"
          bind-read   | /a   | /a   | "bind-read" in the role "engine"
          role        | jail | ''   | "role" twice
          run         | a    | more | with the words "a" and "more"
          """)
  void aStepThatWouldBeSkippedIsRefused(String name, String first, String second, String cause)
      throws Exception {
    List<String> words = marking("engine");
    words.addAll(List.of(name, first, second));

    assertRefused(setup(InitProtocol.VERSION, words), cause);
  }

  /** The control is refused too, but only for the unknown step that comes after it. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          jail    | meter       | 1024     | ''     | 1GiB                 | ''
          jail    | meter       | 1024     | ''     | ''                   | ''
          jail    | tasks       | 8        | ''     | -1                   | ''
          jail    | tasks       | 8        | ''     | 99999999999999999999 | ''
          jail    | uid         | 1000     | ''     | 4294967295           | ''
          jail    | umask       | 18       | ''     | 512                  | ''
          jail    | port        | 443      | ''     | 65979                | ''
          jail    | address     | 10.0.0.1 | ''     | 10.0.0               | ''
          jail    | seal        | /        | ''     | relative             | ''
          jail    | tmpfs       | /a       | size=1 | /a                   | mode=1,,size=1
          jail    | may-write   | /a       | device | /a                   | read-only
          jail    | resolver    | ''       | ''     | no                   | ''
          machine | guest-limit | pids.max | 8      | cgroup.procs         | 8
          """)
  void aMalformedWordIsRefused(
      String role, String name, String first, String second, String badFirst, String badSecond)
      throws Exception {
    List<String> sound = List.of("role", role, "", name, first, second, "unknown", "", "");
    List<String> bad = List.of("role", role, "", name, badFirst, badSecond, "unknown", "", "");

    assertThat(refusal(setup(InitProtocol.VERSION, sound))).contains("unknown step");
    assertThat(refusal(setup(InitProtocol.VERSION, bad)))
        .contains("\"" + name + "\" with the words");
  }

  @Test
  void aRoleWithoutAStepThatItNeedsIsRefused() throws Exception {
    assertRefused(setup(InitProtocol.VERSION, marking("jail")), "without \"uid\"");
    assertRefused(setup(InitProtocol.VERSION, marking("jailer")), "without \"bundle-root\"");
  }

  @Test
  void aSetupThatIsCutOffOrHasUnknownFlagsIsRefused() throws Exception {
    List<String> words = marking("engine");
    words.add("seal");
    assertRefused(setup(InitProtocol.VERSION, words), "last step is cut off");

    byte[] payload = Frame.strings(FrameType.SETUP, words).payload();
    byte[] unended = Arrays.copyOf(payload, payload.length - 1);
    assertRefused(
        new Frame(FrameType.SETUP, InitProtocol.VERSION, unended).encoded(),
        "last word is cut off");

    byte[] flagged = setup(InitProtocol.VERSION, marking("engine"));
    flagged[2] = 1;
    assertRefused(flagged, "unknown flags");
  }

  @Test
  void aHelperSaysWhyInPlainText() throws Exception {
    List<String> words = marking("engine");
    words.addAll(List.of("no-channel", "", "", "deny-all", "", ""));
    Process init = send(setup(InitProtocol.VERSION, words));

    assertThat(new String(init.getErrorStream().readAllBytes(), UTF_8))
        .startsWith("cannot take the unknown step \"deny-all\"");
    assertThat(init.waitFor()).isEqualTo(1);
    assertThat(mark()).doesNotExist();
  }

  @Property(seed = "3", tries = 100)
  void noMadeUpStepIsTaken(@ForAll @AlphaChars @StringLength(max = 40) String name)
      throws Exception {
    List<String> words =
        List.of("role", "engine", "", "run", "/usr/bin/true", "", "x" + name, "", "");

    assertThat(refusal(setup(InitProtocol.VERSION, words)))
        .contains("unknown step \"x" + name + "\"");
  }
}
