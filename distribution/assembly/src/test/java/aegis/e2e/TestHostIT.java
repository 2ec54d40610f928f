package aegis.e2e;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Distribution;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.LongTest;
import aegis.e2e.fixture.RunningCommand;
import aegis.e2e.fixture.TestCommand;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The distribution inside src/test/host/test-host, an emulated machine with KVM and cgroup v2. All
 * is some twenty times slower there, so these are short sets of the kit. The whole of it runs with
 * {@code -Daegis.testHost.whole}, in about an hour and a half.
 */
@Timeout(value = 3, unit = TimeUnit.HOURS)
class TestHostIT {
  private static final boolean WHOLE = System.getProperty("aegis.testHost.whole") != null;
  private static final List<String> FOR_A_VM =
      List.of("exit code arrive exactly", "a read-only grant cannot be changed", "revoking kills");
  private static final List<String> FOR_CGROUPS =
      List.of("touches 512 MiB", "beyond the process limit", "share of a processor");

  private static final String QUIET_UNLESS_IT_FAILS = "\"$@\" 2>/run/said || ! cat /run/said";
  private static final String AS_NOBODY =
      """
      group=/sys/fs/cgroup/delegated && mkdir $group && chown -R 65534 $group
      echo $$ >$group/cgroup.procs
      exec setpriv --reuid=65534 --regid=65534 --clear-groups env HOME=/tmp AEGIS_STATE=/tmp/state "$@"
      """;

  /** Returns a command whose further words run in the test host. */
  private static TestCommand inside() throws IOException {
    Live.require(System.getProperty("os.arch").equals("amd64"), "the test host is an x86-64");
    Live.program("busybox");
    UserWorkspace here = UserWorkspace.of(User.BUILDER).require("microvm-emulated");
    Path host = Distribution.CHECKOUT.resolve("distribution/assembly/src/test/host/test-host");
    return here.command(host.toString(), "sh", "-c", QUIET_UNLESS_IT_FAILS, "-");
  }

  private static void conform(List<String> prefix, List<String> only, String... arguments)
      throws IOException {
    TestCommand command = inside().with(prefix.toArray(String[]::new));
    command.with(Distribution.shared().launcher().toString(), "conform", "--json").with(arguments);
    if (WHOLE) {
      try (RunningCommand kit = command.with("--calls", "16").start()) {
        kit.process().onExit().join();
        ConformIT.assertPassed(kit.await());
      }
    } else {
      only.forEach(words -> command.with("--only", words));
      CommandResult result = command.run();
      ConformIT.assertNoneFailed(result);
      assertThat(result.json().findValuesAsText("result"))
          .containsOnly("passed")
          .hasSameSizeAs(only);
    }
  }

  private static void recordKvmRung(String rung) throws IOException {
    Live.recordRung(rung);
    Live.recordNotRun("rung " + rung + " on hardware: it ran only in the emulated test host");
    if (!WHOLE) {
      Live.recordNotRun("the whole kit on rung " + rung + ": -Daegis.testHost.whole runs it");
    }
  }

  /** Runs a script in the test host, for as long as it takes. {@code $0} is the launcher. */
  private static CommandResult script(String script, String... arguments) throws IOException {
    TestCommand command =
        inside().with("sh", "-ec", script, Distribution.shared().launcher().toString());
    try (RunningCommand host = command.with(arguments).start()) {
      host.process().onExit().join();
      return host.await();
    }
  }

  @Test
  void microvmRunsUnderKvm() throws IOException {
    conform(List.of(), FOR_A_VM, "microvm");
    recordKvmRung("microvm");
  }

  @ParameterizedTest
  @ValueSource(strings = {"jailer", "off"})
  void firecrackerRunsUnderItsJailerOrInOurJail(String jailer) throws IOException {
    Live.optional("firecracker");
    Live.optional("jailer");
    conform(List.of(), FOR_A_VM, "firecracker", "--option", "jailer=" + jailer);
    recordKvmRung("firecracker");
  }

  @Test
  void firecrackerTakesOurJailOnceItsJailerCanRunNoMore() throws IOException {
    Live.optional("firecracker");
    Live.optional("jailer");
    String script =
        """
        "$0" run --rung firecracker --option jailer=jailer -- echo jailer
        set -- setpriv --bounding-set -mknod "$0" run --rung firecracker
        "$@" -- echo ours
        "$@" --option jailer=jailer -- echo insisted || echo $?
        """;
    script(script).assertPrinted("jailer\nours\n125\n");
    recordKvmRung("firecracker");
  }

  @Test
  void firecrackerRunsByItsArchiveNamesInBothJailsAndADeathByItsFilterIsNamed() throws IOException {
    Path firecracker = Live.optional("firecracker");
    Path jailer = Live.optional("jailer");
    Live.program("python3");
    String script =
        """
        suffix=$("$1" --version | sed -n 's/^Firecracker //p')-x86_64
        mkdir /release
        cp "$1" /release/firecracker-$suffix && cp "$2" /release/jailer-$suffix
        export PATH=/release:/usr/bin:/bin
        mkdir /box && cd /box
        for jailer in jailer-$suffix off; do
          "$0" run --rung firecracker --option jailer=$jailer --write . -- \\
            sh -c 'python3 -c "print(6 * 7)" | gzip >>answers.gz'
        done
        zcat answers.gz
        "$0" run --rung firecracker --option firecracker="$3" -- echo ran 2>&1 || echo status $?
        """;
    CommandResult result =
        script(
            script,
            firecracker.toString(),
            jailer.toString(),
            withKvmRunForbidden(firecracker).toString());
    assertThat(result.assertStatus(0).stdout())
        .startsWith("42\n42\n")
        .contains("its own seccomp filter forbids", "bad syscall (16)")
        .doesNotContain("Check the guest's kernel")
        .endsWith("status 125\n");
    recordKvmRung("firecracker");
  }

  /** Returns a copy whose built-in filter compares an ioctl with another number than KVM_RUN. */
  private static Path withKvmRunForbidden(Path firecracker) throws IOException {
    // A BPF instruction: jump if equal, two offsets, and the constant 0xAE80.
    Matcher rule =
        Pattern.compile("(?s)(\\x15\\x00..)\\x80\\xAE\\x00\\x00")
            .matcher(Files.readString(firecracker, ISO_8859_1));
    Live.assume(rule.find(), "this Firecracker was built without its seccomp filter");
    Path copy = UserWorkspace.of(User.BUILDER).path("firecracker");
    Files.writeString(copy, rule.replaceAll("$1\0\0\0\0"), ISO_8859_1);
    return Files.setPosixFilePermissions(copy, PosixFilePermissions.fromString("rwxr-xr-x"));
  }

  @Test
  @LongTest
  void processIsLimitedByCgroupV2AsRoot() throws IOException {
    conform(List.of(), FOR_CGROUPS, "process");
  }

  @Test
  void processIsLimitedByADelegatedCgroupV2() throws IOException {
    conform(List.of("sh", "-ec", AS_NOBODY, "-"), FOR_CGROUPS, "process");
  }
}
