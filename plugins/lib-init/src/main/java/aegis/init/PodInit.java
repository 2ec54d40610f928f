package aegis.init;

import aegis.api.Limit;
import aegis.api.Limits;
import aegis.linux.CurrentProcess;
import aegis.spi.FileGrant;
import aegis.spi.RungException;
import aegis.spi.SandboxSpec;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What the init needs in a container whose network has more than loopback, as a pod's has. */
public final class PodInit {
  /** Where the init answers DNS queries. It takes them over TCP only. */
  public static final String NAME_SERVER = TcpNameService.ADDRESS;

  private PodInit() {}

  /**
   * Returns the setup.
   *
   * @param otherTasks how many tasks outside the tool's container run as the tool's user
   */
  public static InitSetup setup(SandboxSpec spec, int otherTasks) throws RungException {
    List<String> literal = LoopbackAddresses.nonLoopback(spec.network());
    if (!literal.isEmpty()) {
      throw new RungException(
          "a tool in a pod cannot be granted the literal address " + literal.get(0),
          "Grant the host by its name");
    }
    InitSetup setup = InitSetup.guest().add(Step.LOOPBACK_ONLY).add(Step.READ_BACK);
    setup.network(spec.network()).add(Step.PORT, TcpNameService.PORT);
    RootLayout layout = new RootLayout(spec);
    layout.addTool(setup);
    setup.mayRead("/").mayUseDevice("/dev/tty").mayUseDevice("/dev/pts");
    RootLayout.DEVICES.forEach(setup::mayUseDevice);
    layout.scratch().forEach(path -> setup.mayWrite(path).add(Step.METER_FILES, path));
    layout.onVolumes().keySet().forEach(setup::mayWrite);
    spec.files().stream()
        .filter(FileGrant::isWritable)
        .forEach(file -> setup.mayWrite(file.path()));
    Limits limits = spec.limits();
    limits.memory().ifPresent(bytes -> setup.add(Step.METER, bytes));
    if (spec.isAsked(Limit.MEMORY)) {
      setup.add(Step.ONLY_METERED_MEMORY);
    }
    int ownTasks = limits.bounds(Limit.MEMORY) ? 2 : 1;
    limits
        .processes()
        .ifPresent(count -> setup.add(Step.TASKS, (long) count + ownTasks + otherTasks));
    limits.cpus().ifPresent(cores -> setup.add(Step.MILLICORES, Math.round(cores * 1000)));
    return setup;
  }

  /** Returns the address of each granted name, for programs that cannot ask DNS over TCP. */
  public static Map<String, String> hosts(SandboxSpec spec) {
    LoopbackAddresses addresses = new LoopbackAddresses(spec.network());
    Map<String, String> hosts = new TreeMap<>();
    for (String name : LoopbackAddresses.exactNames(spec.network())) {
      addresses.of(name).ifPresent(number -> hosts.put(name, dotted(number)));
    }
    return hosts;
  }

  private static String dotted(int address) {
    return IntStream.of(24, 16, 8, 0)
        .mapToObj(shift -> Integer.toString(address >> shift & 0xFF))
        .collect(Collectors.joining("."));
  }

  /** Opens the init's program for this machine, if the build has one. */
  public static @Nullable InputStream program() {
    return PodInit.class.getResourceAsStream("init-" + CurrentProcess.machine());
  }

  /** Returns text from a sandbox or a cluster as one line that is safe to print. */
  public static String printable(String text) {
    return Frame.printable(text.strip().replace('\n', ' '));
  }
}
