package aegis.host.binding;

import aegis.host.config.Secret;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Finds the ways by which data passes between tools through files, where no label follows it. */
public final class Sharing {
  private final List<Plan> plans;
  private final Set<String> refused = new HashSet<>();

  public Sharing(List<Plan> plans) {
    this.plans = plans;
    plans.forEach(plan -> refused.addAll(plan.tool().refusedTaints()));
  }

  /** Returns a sentence for each tool that can get at what this one should keep. */
  @SuppressWarnings("ReferenceEquality")
  public List<String> warningsFor(Plan source) {
    Set<String> written = new TreeSet<>(source.label().secrecy());
    written.addAll(source.tool().cleared());
    // A taint that no tool refuses changes nothing.
    Set<String> taints = new TreeSet<>(source.label().taints());
    taints.retainAll(refused);
    if (written.isEmpty() && taints.isEmpty() && source.tool().secrets().isEmpty()) {
      return List.of();
    }
    List<String> warnings = new ArrayList<>();
    for (Plan other : plans) {
      if (other != source) {
        for (Path path : common(source, other)) {
          boolean writes = source.mayWrite(path);
          Set<String> lost = new TreeSet<>(writes ? written : source.label().secrecy());
          lost.removeAll(other.label().secrecy());
          warn(warnings, other, path, "tagged", lost, "secrecy");
          lost = new TreeSet<>(writes ? taints : Set.of());
          lost.removeAll(other.label().taints());
          warn(warnings, other, path, "tainted", lost, "taints");
        }
        exposedSecrets(source, other, warnings);
      }
    }
    return warnings;
  }

  private static Set<Path> common(Plan first, Plan second) {
    Set<Path> common = new TreeSet<>();
    for (Path one : first.granted()) {
      for (Path other : second.granted()) {
        if (one.startsWith(other) || other.startsWith(one)) {
          common.add(one.startsWith(other) ? one : other);
        }
      }
    }
    return common;
  }

  private static void warn(
      List<String> warnings, Plan other, Path path, String kind, Set<String> lost, String key) {
    if (!lost.isEmpty()) {
      warnings.add(
          "data %s %s can reach %s through the shared path %s, and would come out without that tag. Grant separate paths, or give \"%s\" %s: %s"
              .formatted(
                  kind,
                  String.join(", ", lost),
                  other.tool(),
                  path,
                  other.tool().name(),
                  key,
                  lost));
    }
  }

  private static void exposedSecrets(Plan source, Plan other, List<String> warnings) {
    for (Secret secret : source.tool().secrets()) {
      secret
          .file()
          .flatMap(file -> Route.ifAny(source.tool().directory().resolve(file)))
          .filter(route -> other.granted().stream().anyMatch(route.real()::startsWith))
          .ifPresent(
              route ->
                  warnings.add(
                      "%s can read %s, which holds the secret %s. Move it out of the grants"
                          .formatted(other.tool(), route.real(), secret.name())));
    }
  }
}
