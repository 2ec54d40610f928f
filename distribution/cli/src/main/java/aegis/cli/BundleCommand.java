package aegis.cli;

import aegis.host.Aegis;
import aegis.host.RungReport;
import aegis.host.config.ConfigException;
import aegis.spi.Feature;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Chooses the plugin jars for a smaller distribution. */
@Command(
    name = "bundle",
    description = "Write a distribution with only some rungs, and the plugins that they need.",
    customSynopsis = "aegis bundle (--rungs NAME[,NAME...] | --supported) DIR")
final class BundleCommand extends Subcommand {
  @Option(
      names = "--rungs",
      paramLabel = "NAME",
      split = ",",
      description = "Keep these rungs, usable here or not.")
  private List<String> names = new ArrayList<>();

  @Option(names = "--supported", description = "Keep the rungs that are usable on this machine.")
  private boolean supported;

  @Option(names = "--no-images", description = "Leave out the plugin that stores and pulls images.")
  private boolean withoutImages;

  @Parameters(paramLabel = "DIR", description = "A new or empty folder.")
  private Path target = Path.of("");

  @Override
  int execute() {
    if (supported != names.isEmpty()) {
      return misused("give either --rungs or --supported. See: aegis bundle --help");
    }
    try (Aegis aegis = Installation.host()) {
      List<RungReport> installed = aegis.rungs();
      List<RungReport> chosen =
          supported
              ? installed.stream().filter(RungReport::isUsable).toList()
              : names.stream().map(name -> find(name, installed)).distinct().toList();
      if (chosen.isEmpty()) {
        throw new ConfigException("no rung is usable here. For the causes, run: aegis doctor");
      }
      Set<Path> jars = new TreeSet<>();
      chosen.forEach(rung -> jars.addAll(rung.jars()));
      for (Path jar : jars) {
        String rejection = aegis.rejectedJars().get(jar);
        if (rejection != null) {
          throw new ConfigException(jar + " was rejected: " + rejection);
        }
      }
      if (!withoutImages
          && chosen.stream()
              .anyMatch(rung -> rung.descriptor().features().contains(Feature.STORED_IMAGES))) {
        shipped("images").ifPresent(jars::add);
      }
      shipped("secrets").ifPresent(jars::add);
      DistributionCopier.write(Installation.home(), jars, target);
      System.out.println("Wrote " + target + ", with " + namesOf(chosen));
      for (RungReport rung : installed) {
        Path jar = rung.jars().get(0);
        if (jars.contains(jar) && !chosen.contains(rung)) {
          say(
              "note: %s also brings the rung \"%s\""
                  .formatted(jar.getFileName(), rung.descriptor().name()));
        }
      }
    }
    return 0;
  }

  private static Optional<Path> shipped(String plugin) {
    String name = "plugins/aegis-" + plugin + "-" + Aegis.version() + ".jar";
    return Optional.of(Installation.home().resolve(name)).filter(Files::exists);
  }

  private static RungReport find(String name, List<RungReport> installed) {
    if (installed.isEmpty()) {
      throw new ConfigException(Installation.noRungs());
    }
    return installed.stream()
        .filter(rung -> rung.descriptor().name().equalsIgnoreCase(name.strip()))
        .findFirst()
        .orElseThrow(
            () ->
                new ConfigException(
                    "rung \"%s\" is not installed. Choose from: %s"
                        .formatted(name, namesOf(installed))));
  }

  private static String namesOf(List<RungReport> rungs) {
    return rungs.stream().map(rung -> rung.descriptor().name()).collect(Collectors.joining(", "));
  }
}
