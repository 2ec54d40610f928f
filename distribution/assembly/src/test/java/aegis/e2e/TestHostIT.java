package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.Command;
import aegis.e2e.fixture.Distribution;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.Result;
import aegis.e2e.fixture.Started;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.Workspace;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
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
  private static Command inside() throws IOException {
    Live.require(System.getProperty("os.arch").equals("amd64"), "the test host is an x86-64");
    Live.program("busybox");
    Workspace here = Workspace.of(User.BUILDER).require("microvm-emulated");
    Path host = Distribution.CHECKOUT.resolve("distribution/assembly/src/test/host/test-host");
    return here.command(host.toString(), "sh", "-c", QUIET_UNLESS_IT_FAILS, "-");
  }

  private static void conform(List<String> prefix, List<String> only, String... arguments)
      throws IOException {
    Command command = inside().with(prefix.toArray(String[]::new));
    command.with(Distribution.shared().launcher().toString(), "conform", "--json").with(arguments);
    if (WHOLE) {
      try (Started kit = command.with("--calls", "16").start()) {
        kit.process().onExit().join();
        ConformIT.assertPassed(kit.await());
      }
    } else {
      only.forEach(words -> command.with("--only", words));
      Result result = command.run();
      ConformIT.assertNoneFailed(result);
      assertThat(result.json().findValuesAsText("result"))
          .containsOnly("passed")
          .hasSameSizeAs(only);
    }
  }

  @Test
  void microvmRunsUnderKvm() throws IOException {
    conform(List.of(), FOR_A_VM, "microvm");
  }

  @ParameterizedTest
  @ValueSource(strings = {"jailer", "off"})
  void firecrackerRunsUnderItsJailerOrInOurJail(String jailer) throws IOException {
    Live.optional("firecracker");
    Live.optional("jailer");
    conform(List.of(), FOR_A_VM, "firecracker", "--option", "jailer=" + jailer);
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
    Command command =
        inside().with("sh", "-ec", script, Distribution.shared().launcher().toString());
    try (Started host = command.start()) {
      host.process().onExit().join();
      host.await().assertPrinted("jailer\nours\n125\n");
    }
  }

  @Test
  void processIsLimitedByCgroupV2AsRoot() throws IOException {
    conform(List.of(), FOR_CGROUPS, "process");
  }

  @Test
  void processIsLimitedByADelegatedCgroupV2() throws IOException {
    conform(List.of("sh", "-ec", AS_NOBODY, "-"), FOR_CGROUPS, "process");
  }
}
