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

/** Starts the server of a guest's files, in a jail whose root is what the tool is to see. */
final class FileServer {
  private static final String PLACE = "/.files";

  private FileServer() {}

  static GuardProcess start(SandboxSpec spec, VmResources site, RungContext context)
      throws IOException, RungException {
    RootLayout layout = new RootLayout(spec);
    layout.show(
        PLACE,
        PackedProgram.of("file-server", FileServer.class::getResourceAsStream, context).file());
    InitSetup setup =
        InitSetup.jail(NamespaceSandbox.uid(), NamespaceSandbox.gid()).hostSocketsInSight();
    layout.addServed(setup);
    setup.run(List.of(PLACE, Long.toString(site.shape().fileServerBudget())));
    setup.run(spec.files().stream().filter(file -> !file.isSystem()).map(FileGrant::path).toList());
    return site.startListening(setup);
  }
}
