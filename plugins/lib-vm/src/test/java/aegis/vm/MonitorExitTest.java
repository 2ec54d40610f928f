package aegis.vm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import aegis.api.Limits;
import aegis.init.GuardProcess;
import aegis.init.HelperJail;
import aegis.init.NamespaceSandbox;
import aegis.init.SandboxResources;
import aegis.spi.RungException;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Tests how a monitor's exit is reported. A shell stands in for the monitor, and the test for the
 * guest.
 */
class MonitorExitTest {
  private static final int KNOWN_FAULT = 148;

  private static final class ExplainingVmm implements Vmm {
    @Override
    public Optional<RungException> explainExit(GuardProcess monitor) {
      return monitor.status() == KNOWN_FAULT
          ? Optional.of(new RungException("the cause", "The fix"))
          : Optional.empty();
    }

    @Override
    public Transport transport() {
      return Transport.VSOCK;
    }

    @Override
    public boolean needsElfKernel() {
      return false;
    }

    @Override
    public String identity() {
      return "";
    }

    @Override
    public BootedGuest boot(Path image, VmResources resources) {
      throw new UnsupportedOperationException();
    }

    @Override
    public GuardProcess restore(Path snapshot, VmResources resources) {
      throw new UnsupportedOperationException();
    }
  }

  private final SandboxResources sandboxResources = new SandboxResources();
  private TestRungContext context;
  private VmResources resources;
  private VirtualMachine.Endpoints endpoints;

  @BeforeEach
  void createResources(@TempDir Path cache) throws Exception {
    context = new TestRungContext(cache);
    SandboxSpec spec = SandboxSpec.builder().build();
    try {
      NamespaceSandbox.open(spec, context).close();
    } catch (RungException e) {
      assumeTrue("1".equals(System.getenv("AEGIS_REQUIRE_LIVE")), "no jail here: " + e.reason());
      throw e;
    }
    resources =
        new VmResources(GuestSize.of(Limits.unset()), Limits.unset(), context, sandboxResources);
    endpoints = VirtualMachine.Endpoints.open(resources, spec, context);
  }

  @AfterEach
  void closeResources() throws IOException {
    sandboxResources.close();
  }

  private GuardProcess startMonitor(String script) throws IOException, RungException {
    return resources.start(HelperJail.create(), List.of("/bin/sh", "-c", script));
  }

  private VirtualMachine machineWhoseMonitorExited(int status) throws Exception {
    GuardProcess monitor =
        startMonitor("until [ -e /sockets/end ]; do sleep 0.01; done; exit " + status);
    try (SocketStreams guest = resources.connect(VmResources.CHANNEL, monitor)) {
      guest.out().write('?');
      VirtualMachine machine =
          VirtualMachine.await(endpoints, monitor, new ExplainingVmm(), context);
      Files.createFile(resources.sockets().resolve("end"));
      // The guard's output ends when the guard does.
      monitor.in().readAllBytes();
      return machine;
    }
  }

  @Test
  void aKnownFaultBeforeTheGuestAnswersIsNamedAndNotBlamedOnTheSnapshot() throws Exception {
    GuardProcess monitor = startMonitor("exit " + KNOWN_FAULT);
    assertThatThrownBy(() -> VirtualMachine.await(endpoints, monitor, new ExplainingVmm(), context))
        .isExactlyInstanceOf(RungException.class)
        .hasMessage("the cause");
  }

  @Test
  void aKnownFaultWhileTheGuestRunsIsNamed() throws Exception {
    VirtualMachine machine = machineWhoseMonitorExited(KNOWN_FAULT);
    assertThatThrownBy(machine.in()::read).hasMessageContaining("the cause. The fix");
  }

  @Test
  void anyOtherExitOnlyEndsTheChannel() throws Exception {
    assertThat(machineWhoseMonitorExited(1).in().read()).isEqualTo(-1);
  }
}
