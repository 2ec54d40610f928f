package aegis.conformance.harness;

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
import java.util.Map;
import java.util.Optional;

/** A host with the rung loaded, and a temporary folder for its state, the probe and the checks. */
public final class KitHost implements AutoCloseable {
  private final RungUnderTest rungUnderTest;
  private final Path folder;
  private final boolean ownsFolder;
  private final Aegis host;
  private final RungReport rung;
  private final boolean usesStoredImage;

  private KitHost(RungUnderTest rungUnderTest, Path folder, boolean ownsFolder) {
    this.rungUnderTest = rungUnderTest;
    this.folder = folder;
    this.ownsFolder = ownsFolder;
    Aegis.Builder builder = Aegis.builder().plugins(rungUnderTest.plugins());
    if (!rungUnderTest.image().isEmpty()) {
      // The image is in the user's own store, though the rest of the state is the kit's.
      builder.imageStore(builder.imageStore());
    }
    host = builder.state(state()).build();
    Tool tool = tool(List.of(), folder).build();
    ToolReport report = host.check(List.of(tool)).get(0);
    if (report.problem().isPresent()) {
      ConfigException problem =
          ProbeBuilds.missingBuild(host, rungUnderTest, folder).orElse(report.problem().get());
      host.close();
      throw new ConfigException(
          String.valueOf(problem.getMessage()).replace(tool + ": ", ""), problem);
    }
    rung = report.rung().orElseThrow();
    usesStoredImage = report.image().isPresent();
  }

  /**
   * Starts a host in a new folder, or throws {@link ConfigException} if the rung cannot be tested.
   */
  public static KitHost create(RungUnderTest rungUnderTest, Optional<Path> givenProbe) {
    try {
      Path folder = Files.createTempDirectory("aegis-kit-").toRealPath();
      try {
        ProbeBuilds.unpack(folder);
        if (givenProbe.isPresent()) {
          ProbeBuilds.addGiven(folder, givenProbe.get());
        }
        KitHost kitHost = new KitHost(rungUnderTest, folder, true);
        if (givenProbe.isPresent()) {
          kitHost.requireWorkingProbe(givenProbe.get());
        }
        return kitHost;
      } catch (IOException | RuntimeException e) {
        remove(folder);
        throw e;
      }
    } catch (IOException e) {
      throw new ConfigException(
          "the kit cannot make its files (" + e + "). Set java.io.tmpdir to a writable folder", e);
    }
  }

  /** A wrong file would otherwise fail every check, each for another reason. */
  private void requireWorkingProbe(Path source) throws IOException {
    try (CheckRun run = new CheckRun(this)) {
      String output = run.output(run.tool(ProbeStep.step("print", 1, run.token())));
      ViolationException.requireEqual("its output", run.token(), output);
    } catch (ViolationException | InconclusiveException e) {
      host.close();
      throw new ConfigException(
          ("%s does not work as the kit's test program on rung \"%s\". Given the step \"print\":"
                  + " %s. See docs/test-program.md")
              .formatted(source, rungUnderTest.rung(), e.getMessage()),
          e);
    }
  }

  /** Starts a second host in the folder of an existing one. */
  public static KitHost join(RungUnderTest rungUnderTest, Path folder) {
    return new KitHost(rungUnderTest, folder, false);
  }

  public RungUnderTest rungUnderTest() {
    return rungUnderTest;
  }

  /** Tells whether the tools run in an image from Aegis's own store. */
  public boolean usesStoredImage() {
    return usesStoredImage;
  }

  /** Tells whether the tools run in an image that only a container engine has. */
  public boolean usesEngine() {
    return !rungUnderTest.image().isEmpty()
        && !usesStoredImage
        && features().contains(Feature.ENGINE_IMAGES);
  }

  public Path folder() {
    return folder;
  }

  /** Returns the probe that runs on the host. */
  public Path probe() {
    return ProbeBuilds.ofHost(folder);
  }

  /** Returns the format of the rung's programs, unless they are native. */
  public Optional<String> programFormat() {
    return rung.descriptor().programFormat();
  }

  /** Returns a tool that runs the user's build of the probe, or else the one for the rung. */
  Tool.Builder tool(List<String> arguments, Path directory) {
    Optional<Path> given = ProbeBuilds.given(folder);
    Map<String, Path> others = given.isPresent() ? Map.of() : ProbeBuilds.ofOthers(folder);
    return rungUnderTest.tool(given.orElse(probe()), others, arguments, directory);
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

  /**
   * Deletes a tree and ignores failures, so that files which a broken rung still holds do not hide
   * a check's result.
   */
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
