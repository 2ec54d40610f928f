package aegis.template;

import aegis.spi.Probe;
import aegis.spi.Rung;
import aegis.spi.RungContext;
import aegis.spi.RungDescriptor;
import aegis.spi.RungException;
import aegis.spi.Sandbox;
import aegis.spi.SandboxSpec;
import aegis.toolkit.InitLaunch;
import aegis.toolkit.RungToolkit;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Confines a tool in bubblewrap's namespaces. The toolkit does all the rest. */
public final class BubblewrapRung implements Rung {
  private static final String PROGRAM = "program";

  /** Called by the host, once. */
  public BubblewrapRung() {}

  @Override
  public RungDescriptor descriptor() {
    return RungToolkit.descriptor("bubblewrap", "bubblewrap's namespaces, Landlock and seccomp")
        .option(PROGRAM, "the bwrap program: a path, or a name on PATH")
        .build();
  }

  @Override
  public Probe probe(RungContext context) {
    return RungToolkit.probe(this, context);
  }

  @Override
  public Sandbox prepare(SandboxSpec spec, RungContext context) throws RungException {
    Path bwrap = RungToolkit.findProgram(context, PROGRAM, "bubblewrap", "bwrap");
    return RungToolkit.prepare(spec, context, launch -> command(bwrap, launch));
  }

  /** Replace this with your own mechanism. {@link aegis.toolkit.Launcher} says what it must do. */
  private static List<String> command(Path bwrap, InitLaunch launch) {
    List<String> command = new ArrayList<>(List.of(bwrap.toString()));
    // A plain --bind would disable the devices, such as /dev/null, that the root holds.
    Collections.addAll(command, "--dev-bind", launch.root().toString(), "/");
    Collections.addAll(command, "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts");
    Collections.addAll(command, "--proc", "/proc");
    // The init needs capabilities to open the granted ports. It drops them before the tool starts.
    Collections.addAll(command, "--cap-add", "ALL", "--as-pid-1", launch.init());
    return command;
  }
}
