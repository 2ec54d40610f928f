package aegis.vm;

import aegis.init.GuardProcess;
import aegis.init.InitSetup;
import aegis.init.NamespaceSandbox;
import aegis.init.PackedProgram;
import aegis.init.RootLayout;
import aegis.spi.FileGrant;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.util.List;

/**
 * Starts a guest's file server, in a jail whose root contains exactly the files that the tool may
 * see.
 */
final class FileServer {
  private static final String PATH_IN_JAIL = "/.files";

  private FileServer() {}

  static GuardProcess start(SandboxSpec spec, VmResources resources, RungContext context)
      throws IOException, RungException {
    RootLayout layout = new RootLayout(spec);
    layout.show(
        PATH_IN_JAIL,
        PackedProgram.of("file-server", FileServer.class::getResourceAsStream, context).file());
    InitSetup setup =
        InitSetup.jail(NamespaceSandbox.uid(), NamespaceSandbox.gid()).hostSocketsInSight();
    layout.addServed(setup);
    setup.run(List.of(PATH_IN_JAIL, Long.toString(resources.size().fileServerBudget())));
    setup.run(spec.files().stream().filter(file -> !file.isSystem()).map(FileGrant::path).toList());
    setup.run(List.copyOf(layout.onVolumes().keySet()));
    return resources.startListening(setup);
  }
}
