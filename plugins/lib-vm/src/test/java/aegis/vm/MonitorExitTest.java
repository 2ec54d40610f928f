package aegis.vm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import aegis.api.Limits;
import aegis.init.Guard;
import aegis.init.HelperJail;
import aegis.init.Holdings;
import aegis.init.Jail;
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

/** How the death of a monitor is reported. A shell dies in its place, and the test is the guest. */
class MonitorExitTest {
  private static final int KNOWN_FAULT = 148;

  private static final class ExplainingVmm implements Vmm {
    @Override
    public Optional<RungException> explainExit(Guard monitor) {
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
    public Booted boot(Path image, Site site) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Guard restore(Path snapshot, Site site) {
      throw new UnsupportedOperationException();
    }
  }

  private final Holdings holdings = new Holdings();
  private Context context;
  private Site site;
  private Machine.Berth berth;

  @BeforeEach
  void prepareSite(@TempDir Path cache) throws Exception {
    context = new Context(cache);
    SandboxSpec spec = SandboxSpec.builder().build();
    try {
      Jail.open(spec, context).close();
    } catch (RungException e) {
      assumeTrue("1".equals(System.getenv("AEGIS_REQUIRE_LIVE")), "no jail here: " + e.reason());
      throw e;
    }
    site = new Site(Shape.of(Limits.unset()), Limits.unset(), context, holdings);
    berth = Machine.Berth.at(site, spec, context);
  }

  @AfterEach
  void freeSite() throws IOException {
    holdings.close();
  }

  private Guard startMonitor(String script) throws IOException, RungException {
    return site.start(HelperJail.create(), List.of("/bin/sh", "-c", script));
  }

  private Machine machineWhoseMonitorExited(int status) throws Exception {
    Guard monitor = startMonitor("until [ -e /sockets/end ]; do sleep 0.01; done; exit " + status);
    try (Link guest = site.connect(Site.CHANNEL, monitor)) {
      guest.out().write('?');
      Machine machine = Machine.await(berth, monitor, new ExplainingVmm(), context);
      Files.createFile(site.sockets().resolve("end"));
      // The guard's output ends when the guard does.
      monitor.in().readAllBytes();
      return machine;
    }
  }

  @Test
  void aKnownFaultBeforeTheGuestAnswersIsNamedAndNotBlamedOnTheSnapshot() throws Exception {
    Guard monitor = startMonitor("exit " + KNOWN_FAULT);
    assertThatThrownBy(() -> Machine.await(berth, monitor, new ExplainingVmm(), context))
        .isExactlyInstanceOf(RungException.class)
        .hasMessage("the cause");
  }

  @Test
  void aKnownFaultWhileTheGuestRunsIsNamed() throws Exception {
    Machine machine = machineWhoseMonitorExited(KNOWN_FAULT);
    assertThatThrownBy(machine.in()::read).hasMessageContaining("the cause. The fix");
  }

  @Test
  void anyOtherExitOnlyEndsTheChannel() throws Exception {
    assertThat(machineWhoseMonitorExited(1).in().read()).isEqualTo(-1);
  }
}
