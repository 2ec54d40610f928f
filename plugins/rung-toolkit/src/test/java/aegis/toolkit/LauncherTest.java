package aegis.toolkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import aegis.api.Limit;
import aegis.linux.CgroupFactory;
import aegis.spi.Probe;
import aegis.spi.Rung;
import aegis.spi.RungContext;
import aegis.spi.RungDescriptor;
import aegis.spi.RungException;
import aegis.spi.Sandbox;
import aegis.spi.SandboxSpec;
import aegis.testing.LinuxRungContract;
import aegis.testing.LocalRungContext;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs util-linux's {@code unshare} as a launcher: complete, and with one thing left out. */
class LauncherTest extends LinuxRungContract {
  private static final String UNSHARE =
      "/usr/bin/unshare --pid --fork --net --ipc --uts --mount-proc --root=ROOT INIT";

  private record ShellRung(String script) implements Rung {
    @Override
    public RungDescriptor descriptor() {
      return RungToolkit.descriptor("shell", "a script").build();
    }

    @Override
    public Probe probe(RungContext context) {
      return RungToolkit.probe(this, context);
    }

    @Override
    public Sandbox prepare(SandboxSpec spec, RungContext context) throws RungException {
      String line = script.replace("ROOT", "\"$0\"").replace("INIT", "\"$1\"");
      return RungToolkit.prepare(
          spec,
          context,
          launch -> List.of("/bin/sh", "-c", line, launch.root().toString(), launch.init()));
    }
  }

  @Override
  protected Rung rung() {
    return new ShellRung(UNSHARE);
  }

  private RungContext context() throws IOException {
    return new LocalRungContext(folder.toRealPath(), Map.of());
  }

  private String refusal(String script) throws IOException {
    String reason = new ShellRung(script).probe(context()).reason().orElseThrow();
    assertThat(folder.toFile().list()).noneMatch(name -> name.startsWith("aegis-"));
    return reason;
  }

  @Test
  void theInitCompletesWhatTheLauncherLeftUndone() throws Exception {
    String script =
        "uname -n; echo $PPID; wc -c </proc/keys; grep -c ' / [^ ]* - ' /proc/self/mountinfo;"
            + " touch /dev/shm/x && echo wrote; grep -c 127.0.0.1 /proc/net/fib_trie";

    assertThat(shell(script).stdout()).matches("sandbox\n1\n0\n\\d\nwrote\n[1-9]\n");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          --net                          |                         | made no net namespace
          --ipc                          |                         | made no ipc namespace
          --uts                          |                         | made no uts namespace
          --pid --fork --net --ipc --uts --mount-proc | --net --ipc --uts | the first process
          --mount-proc                   | --mount                 | did not mount a new /proc
          --root=ROOT INIT               | ROOT/.init              | did not enter the sandbox's root
          """)
  void aLauncherThatConfinesLessStartsNoTool(String part, String replacement, String cause)
      throws IOException {
    String script = UNSHARE.replace(part, Objects.requireNonNullElse(replacement, ""));

    assertThat(refusal(script)).contains("the rung's launcher", cause);
  }

  @Test
  void aLauncherThatBringsUpAnInterfaceStartsNoTool() throws IOException {
    assumeTrue(Files.exists(Path.of("/bin/ip")), "iproute2 is not installed");
    String script =
        "/usr/bin/unshare --net /bin/sh -c '/bin/ip link add name out type veth && /bin/ip link set"
            + " out up && exec "
            + UNSHARE.replace("--net", "")
            + "' ROOT INIT";

    assertThat(refusal(script)).contains("gave the sandbox the interface out");
  }

  @Test
  void aLauncherThatReplacesADescriptorStartsNoToolWithoutItsLimits() throws IOException {
    assumeTrue(CgroupFactory.here().enforces(Limit.MEMORY), "no cgroup is delegated");

    assertThat(refusal(UNSHARE + " 3>/dev/null")).contains("did not pass on descriptor 3");
  }

  @Test
  void aLauncherMayMakeAUserNamespaceOfItsOwn() throws IOException {
    Rung nested = new ShellRung(UNSHARE.replace("--pid", "--map-root-user --pid"));

    assertThat(nested.probe(context()).reason()).isEmpty();
  }

  @Test
  void aLaunchersOwnErrorReachesTheOperator() throws IOException {
    assertThat(refusal("echo no licence >&2; exit 3")).contains("no licence");
  }

  @Test
  void aCommandThatCouldNotBeExecutedIsRefusedWithTheFix() throws IOException {
    RungContext context = context();
    SandboxSpec spec = SandboxSpec.builder().build();

    assertThatThrownBy(() -> RungToolkit.prepare(spec, context, launch -> List.of("unshare")))
        .hasMessageContaining("does not start with an absolute path");
    assertThatThrownBy(() -> RungToolkit.prepare(spec, context, launch -> List.of("/a", "b\0c")))
        .hasMessageContaining("contains a NUL");
  }

  @Test
  void anImageThatIsNotUnpackedIsRefused() throws IOException {
    RungContext context = context();
    SandboxSpec spec = SandboxSpec.builder().image("absent").build();

    assertThatThrownBy(() -> rung().prepare(spec, context))
        .hasMessageContaining("not in the store");
  }
}
