package aegis.vm;

import aegis.init.Guard;
import aegis.init.Jail;
import aegis.init.Layout;
import aegis.init.PackedProgram;
import aegis.init.Setup;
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

  static Guard start(SandboxSpec spec, Site site, RungContext context)
      throws IOException, RungException {
    Layout layout = new Layout(spec);
    layout.show(
        PLACE,
        PackedProgram.of("file-server", FileServer.class::getResourceAsStream, context).file());
    Setup setup = Setup.jail(Jail.uid(), Jail.gid()).hostSocketsInSight();
    layout.addServed(setup);
    setup.run(List.of(PLACE, Long.toString(site.shape().fileServerBudget())));
    setup.run(spec.files().stream().filter(file -> !file.isSystem()).map(FileGrant::path).toList());
    return site.startListening(setup);
  }
}
