package aegis.conformance;

import aegis.spi.FileGrant;
import aegis.spi.Probe;
import aegis.spi.Rung;
import aegis.spi.RungContext;
import aegis.spi.RungDescriptor;
import aegis.spi.RungException;
import aegis.spi.Sandbox;
import aegis.spi.SandboxSpec;
import aegis.template.BubblewrapRung;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The template's rung, offering no feature at all. */
public final class BareRung implements Rung {
  private final Rung delegate = new BubblewrapRung();

  /** Called by the host. */
  public BareRung() {}

  @Override
  public RungDescriptor descriptor() {
    return RungDescriptor.builder("bare", "bubblewrap").build();
  }

  @Override
  public Probe probe(RungContext context) {
    return delegate.probe(context);
  }

  /** Adds only what the template's own first process needs. */
  @Override
  public Sandbox prepare(SandboxSpec spec, RungContext context) throws RungException {
    List<FileGrant> files = new ArrayList<>();
    for (String path : List.of("/bin/sh", "/usr/bin/env", "/lib", "/lib64")) {
      if (Files.exists(Path.of(path))) {
        files.add(FileGrant.system(path, path.startsWith("/lib")));
      }
    }
    spec.files().stream().filter(file -> !file.path().startsWith("/usr/")).forEach(files::add);
    return delegate.prepare(
        SandboxSpec.builder().workingDirectory(spec.workingDirectory()).files(files).build(),
        context);
  }
}
