package aegis.conformance.trial;

import aegis.host.Aegis;
import aegis.host.RungReport;
import aegis.host.ToolReport;
import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import aegis.spi.Feature;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** A host with the rung loaded, and a temporary folder for its state, the probe and the trials. */
public final class KitHost implements AutoCloseable {
  private final RungUnderTest subject;
  private final Path folder;
  private final boolean ownsFolder;
  private final Aegis host;
  private final RungReport rung;

  private KitHost(RungUnderTest subject, Path folder, boolean ownsFolder) {
    this.subject = subject;
    this.folder = folder;
    this.ownsFolder = ownsFolder;
    host = Aegis.builder().plugins(subject.plugins()).state(state()).build();
    Tool tool = tool(List.of(), folder).build();
    ToolReport report = host.check(List.of(tool)).get(0);
    if (report.problem().isPresent()) {
      host.close();
      ConfigException problem = report.problem().get();
      throw new ConfigException(
          String.valueOf(problem.getMessage()).replace(tool + ": ", ""), problem);
    }
    rung = report.rung().orElseThrow();
  }

  /** Makes a lab, or throws {@link ConfigException} if the rung cannot be tested. */
  public static KitHost create(RungUnderTest subject) {
    try {
      Path folder = Files.createTempDirectory("aegis-kit-").toRealPath();
      try {
        ProbeBuilds.unpack(folder);
        return new KitHost(subject, folder, true);
      } catch (IOException | RuntimeException e) {
        remove(folder);
        throw e;
      }
    } catch (IOException e) {
      throw new ConfigException(
          "the kit cannot make its files (" + e + "). Set java.io.tmpdir to a writable folder", e);
    }
  }

  /** Starts a second host on the folder of a lab that exists. */
  public static KitHost join(RungUnderTest subject, Path folder) {
    return new KitHost(subject, folder, false);
  }

  public RungUnderTest subject() {
    return subject;
  }

  public Path folder() {
    return folder;
  }

  /** Returns the probe that runs on the host. */
  public Path probe() {
    return ProbeBuilds.ofHost(folder);
  }

  /** Returns a tool that is the probe, built for whichever machine the rung runs. */
  Tool.Builder tool(List<String> arguments, Path directory) {
    return subject.tool(probe(), ProbeBuilds.ofOthers(folder), arguments, directory);
  }

  public Path state() {
    return folder.resolve("state");
  }

  public Aegis host() {
    return host;
  }

  public List<Feature> features() {
    return rung.features();
  }

  public List<Path> jars() {
    return rung.jars();
  }

  @Override
  public void close() {
    host.close();
    if (ownsFolder) {
      remove(folder);
    }
  }

  /** Removes what can be removed. What a broken rung holds on to must not hide a check's result. */
  static void remove(Path path) {
    File[] children = Files.isSymbolicLink(path) ? null : path.toFile().listFiles();
    if (children != null) {
      Arrays.stream(children).map(File::toPath).forEach(KitHost::remove);
    }
    if (!path.toFile().delete()) {
      path.toFile().deleteOnExit();
    }
  }
}
