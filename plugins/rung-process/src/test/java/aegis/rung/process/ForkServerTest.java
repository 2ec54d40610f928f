package aegis.rung.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import aegis.api.Limits;
import aegis.spi.Exit;
import aegis.spi.FileGrant;
import aegis.spi.Launch;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import aegis.spi.Running;
import aegis.spi.Sandbox;
import aegis.spi.SandboxSpec;
import aegis.testing.LinuxRungContract;
import aegis.testing.LocalRungContext;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A sandbox from a fork server confines as one from a new init does. */
@Timeout(60)
class ForkServerTest {
  private static final String NAMESPACES = "cd /proc/self/ns; readlink user mnt pid net ipc uts";

  private final ProcessRung rung = new ProcessRung();
  private final Set<ProcessHandle> earlier = children();

  @TempDir Path cache;
  private Path folder;
  private RungContext context;

  @BeforeEach
  void requireUsableRung() throws IOException {
    context = withOption("always");
    assumeTrue(
        "1".equals(System.getenv("AEGIS_REQUIRE_LIVE"))
            || rung.probe(withOption("off")).reason().isEmpty(),
        "the process rung is not usable");
    // A grant below /tmp is not in the shared root.
    folder = Files.createTempDirectory(Path.of("/var/tmp").toRealPath(), "aegis-test-");
  }

  @AfterEach
  void stop() throws Exception {
    rung.shutdown();
    if (folder != null) {
      new ProcessBuilder("rm", "-rf", folder.toString()).start().waitFor();
    }
  }

  @Test
  void aServerStartsWhenASetupIsRepeated() throws Exception {
    context = withOption("on");
    shell("true", spec());
    assertThat(servers()).isEmpty();

    shell("true", spec());
    Set<ProcessHandle> first = servers();
    shell("true", spec());
    assertThat(servers()).hasSize(1).isEqualTo(first);

    rung.shutdown();
    first.iterator().next().onExit().get();
  }

  @Test
  void theOptionTurnsServersOff() throws Exception {
    context = withOption("off");
    shell("true", spec());
    shell("true", spec());
    assertThat(servers()).isEmpty();

    context = withOption("sometimes");
    assertThatThrownBy(() -> shell("true", spec()))
        .isInstanceOfSatisfying(
            RungException.class, e -> assertThat(e.fix()).contains("on, off or always"));
  }

  @Test
  void theToolSeesWhatItWouldSeeWithoutAServer() throws Exception {
    String script =
        """
        cut -d ' ' -f 5,6 /proc/self/mountinfo | sort; ls -A / /dev /etc /proc/fs /proc/self/fd
        grep -E '^(Cap|NoNew|Seccomp|Uid|Gid|SigBlk|SigIgn|NSpid)' /proc/1/status /proc/self/status
        cat /proc/meminfo /proc/self/cgroup; uname -n; pwd; cut -d : -f 1 /proc/net/dev
        """;
    SandboxSpec spec = spec(FileGrant.write(folder.toString(), true));
    String forked = shell(script, spec);
    assertThat(servers()).hasSize(1);

    context = withOption("off");
    assertThat(forked).contains("sandbox", folder + " rw").isEqualTo(shell(script, spec));
  }

  @Test
  void sandboxesOfOneServerShareNoNamespaceAndNoPrivateFile() throws Exception {
    SandboxSpec spec = spec();
    String list = "ls -A /tmp /dev/shm %s | grep -c mark".formatted(spec.home());
    String write = "touch /tmp/mark /dev/shm/mark %s/mark /mark /dev/mark".formatted(spec.home());
    try (Sandbox other = rung.prepare(spec, context)) {
      Running running = start(other, write + "; " + list + "; " + NAMESPACES + "; exec cat");
      List<String> seen = firstLines(running, 7);
      assertThat(seen.get(0)).isEqualTo("3");

      assertThat(shell(list + "; ls /mark /dev/mark; " + NAMESPACES, spec).lines())
          .startsWith("0")
          .hasSize(7)
          .doesNotContainAnyElementsOf(seen);
      assertThat(servers()).hasSize(1);
      assertThat(servers().iterator().next().descendants()).as("guard, init and tool").hasSize(3);
    }
  }

  @Test
  void aGrantThatWasReplacedIsShownAsItIsNow() throws Exception {
    Path file = Files.writeString(folder.resolve("file"), "old");
    SandboxSpec spec = spec(FileGrant.read(file.toString(), false));
    assertThat(shell("cat " + file, spec)).isEqualTo("old");

    Files.move(
        Files.writeString(folder.resolve("new"), "new"), file, StandardCopyOption.ATOMIC_MOVE);
    assertThat(shell("cat " + file, spec)).isEqualTo("new");

    Files.delete(file);
    Files.createSymbolicLink(file, Files.writeString(folder.resolve("secret"), "secret"));
    assertThatThrownBy(() -> shell("cat " + file, spec)).hasMessageContaining("replaced by a link");
  }

  @Test
  void aReadOnlyFileInAWritableGrantStaysSoWhenItsFolderIsReplaced() throws Exception {
    Path inner = Files.createDirectory(folder.resolve("inner"));
    Path file = Files.writeString(inner.resolve("file"), "kept");
    SandboxSpec spec =
        spec(FileGrant.write(folder.toString(), true), FileGrant.read(file.toString(), false));
    String script = "cd %s; echo changed >other; echo changed >file".formatted(inner);
    shell(script, spec);

    Path moved = Files.move(inner, folder.resolve("moved"));
    Files.createLink(Files.createDirectory(inner).resolve("file"), moved.resolve("file"));
    shell(script, spec);

    assertThat(file).hasContent("kept");
    assertThat(inner.resolve("other")).hasContent("changed");
  }

  @Test
  void aSandboxOutlivesItsServersRequestsButNotItsDeath() throws Exception {
    try (Sandbox sandbox = rung.prepare(spec(), context)) {
      Running cat = start(sandbox, "cat");
      rung.shutdown();
      cat.stdin().write("alive\n".getBytes(UTF_8));
      assertThat(firstLines(cat, 1)).containsExactly("alive");

      servers().forEach(ProcessHandle::destroyForcibly);
      assertThat(cat.await()).isEqualTo(Exit.killed());
    }
  }

  @Test
  void theToolDiesWithItsGuard() throws Exception {
    try (Sandbox sandbox = rung.prepare(spec(), context)) {
      Running cat = start(sandbox, "echo alive; exec sleep 1000");
      assertThat(firstLines(cat, 1)).containsExactly("alive");

      servers().stream().flatMap(ProcessHandle::children).forEach(ProcessHandle::destroyForcibly);
      assertThat(cat.await()).isEqualTo(Exit.killed());
    }
  }

  private RungContext withOption(String value) {
    return new LocalRungContext(cache, Map.of("fork-server", value));
  }

  private static Set<ProcessHandle> children() {
    return ProcessHandle.current().children().collect(Collectors.toSet());
  }

  /** A guard that the JVM has started exits with its sandbox, so only servers remain. */
  private Set<ProcessHandle> servers() {
    return children().stream().filter(one -> !earlier.contains(one)).collect(Collectors.toSet());
  }

  private static SandboxSpec spec(FileGrant... grants) throws IOException {
    return LinuxRungContract.withSystem(List.of(grants))
        .limits(Limits.unset().withMemory(1L << 30), Limits.unset())
        .build();
  }

  private static Running start(Sandbox sandbox, String script) throws RungException {
    return sandbox.start(Launch.of(List.of("sh", "-c", script), Map.of("PATH", "/usr/bin:/bin")));
  }

  private static List<String> firstLines(Running tool, int count) {
    return new BufferedReader(new InputStreamReader(tool.stdout(), UTF_8))
        .lines()
        .limit(count)
        .toList();
  }

  private String shell(String script, SandboxSpec spec) throws Exception {
    try (Sandbox sandbox = rung.prepare(spec, context)) {
      return new String(start(sandbox, script).stdout().readAllBytes(), UTF_8);
    }
  }
}
