package aegis.host.rung;

import aegis.host.config.GatewaySettings;
import aegis.host.plugin.LoadedRung;
import aegis.host.plugin.PluginFolder;
import aegis.host.text.Suggestions;
import aegis.host.thread.Timeouts;
import aegis.host.thread.Workers;
import aegis.spi.Probe;
import aegis.spi.RungDescriptor;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;

/** The installed rungs. Each is probed when it is first needed, once for each set of options. */
public final class RungRegistry {
  private final PluginFolder folder;
  private final List<LoadedRung> others;

  /**
   * By name and options. A record as the key would cost every start the linking of its hashCode.
   */
  private final Map<Map.Entry<String, Map<String, String>>, ProbeCache> probed =
      new ConcurrentHashMap<>();

  private final String source;
  private final RungServices services;
  private final Workers workers;

  /**
   * Takes the rungs of a folder, and others that are in no jar of it. {@code source} says where
   * rung jars belong, for error messages.
   */
  public RungRegistry(
      PluginFolder folder, List<LoadedRung> others, String source, RungServices services) {
    this.folder = folder;
    this.others = List.copyOf(others);
    this.source = source;
    this.services = services;
    workers = services.workers();
  }

  /**
   * Reuses the probe results of each rung that is unchanged, and is still the only one of its name.
   */
  @SuppressWarnings("ReferenceEquality")
  public void keepProbesOf(RungRegistry before) {
    before.probed.forEach(
        (key, task) -> {
          List<LoadedRung> now = claims(key.getKey());
          List<LoadedRung> then = before.claims(key.getKey());
          if (now.size() == 1 && then.size() == 1 && now.get(0) == then.get(0)) {
            probed.put(key, task);
          }
        });
  }

  private List<LoadedRung> claims(String name) {
    List<LoadedRung> claims = new ArrayList<>(folder.rungsNamed(name));
    others.stream().filter(rung -> rung.descriptor().name().equals(name)).forEach(claims::add);
    return claims;
  }

  /** Returns the names of all rungs, which links every jar. */
  public Set<String> names() {
    Set<String> names = new TreeSet<>(folder.rungNames());
    others.forEach(rung -> names.add(rung.descriptor().name()));
    return names;
  }

  /** Returns why each rejected jar was, which links every jar. */
  public Map<Path, String> rejected() {
    Map<Path, String> rejected = folder.rejected();
    for (String name : names()) {
      List<LoadedRung> sameName = claims(name);
      if (sameName.size() > 1) {
        sameName.stream()
            .flatMap(rival -> rival.jars().stream().limit(1))
            .forEach(jar -> rejected.putIfAbsent(jar, conflict(sameName) + ". Keep one"));
      }
    }
    return Collections.unmodifiableMap(rejected);
  }

  /** Returns the descriptor of the rung of this name, if one is installed. */
  public Optional<RungDescriptor> descriptor(String name) {
    return claims(name).stream().findFirst().map(LoadedRung::descriptor);
  }

  /** Returns sentences on why there is no rung of this name, with the fix. */
  public String whyMissing(String name) {
    StringBuilder text = new StringBuilder("rung \"" + name + "\" is not installed. ");
    Set<String> choices = names();
    // Only a tool's url selects this one.
    choices.remove(GatewaySettings.REMOTE_RUNG);
    Suggestions.nearest(name, choices)
        .ifPresent(near -> text.append("Did you mean \"" + near + "\"? "));
    text.append("Put its jar in ").append(source);
    if (!choices.isEmpty()) {
      text.append(", or choose from: ").append(String.join(", ", choices));
    }
    rejected()
        .forEach((jar, why) -> text.append("\n  " + jar.getFileName() + " was rejected: " + why));
    return text.toString();
  }

  /** Returns what an installed rung can do here. If it was unusable before, it is probed again. */
  public ProbedRung probe(String name, Map<String, String> options) {
    return cacheOf(name, options).get(false);
  }

  /** As {@link #probe}, but a rung that lacked a feature is probed again too. */
  public ProbedRung probeForMissingFeatures(String name, Map<String, String> options) {
    return cacheOf(name, options).get(true);
  }

  private ProbeCache cacheOf(String name, Map<String, String> options) {
    List<LoadedRung> sameName = claims(name);
    // The cache outlives this object, and must not keep it and its removed rungs reachable.
    RungServices captured = services;
    return probed.computeIfAbsent(
        Map.entry(name, Map.copyOf(options)),
        key -> new ProbeCache(name, () -> run(sameName, key.getValue(), captured), workers));
  }

  /** Tells whether a rung was probed by this host. Two hosts may share one rung and descriptor. */
  @SuppressWarnings("ReferenceEquality")
  public boolean owns(ProbedRung rung) {
    return rung.context().services() == services;
  }

  /** Probes every rung at once, with no options. */
  public List<ProbedRung> probeAll() {
    names().forEach(name -> workers.executeEventually(() -> probe(name, Map.of())));
    return names().stream().map(name -> probe(name, Map.of())).toList();
  }

  private static ProbedRung run(
      List<LoadedRung> sameName, Map<String, String> options, RungServices services) {
    Workers workers = services.workers();
    LoadedRung rung = sameName.get(0);
    HostRungContext context = new HostRungContext(rung.descriptor().name(), options, services);
    Probe probe;
    if (sameName.size() > 1) {
      probe = Probe.unusable(conflict(sameName), "Remove all but one");
    } else {
      try {
        probe =
            workers.callWithTimeout(
                workers.timeouts().toProbe(), context::extension, () -> rung.rung().probe(context));
      } catch (ExecutionException e) {
        String more = e.getCause() instanceof TimeoutException ? ". " + Timeouts.ADVICE : "";
        probe =
            Probe.unusable(
                "its probe " + e.getMessage(), "Update or remove " + rung.origin() + more);
      }
    }
    return new ProbedRung(rung, context, probe);
  }

  private static String conflict(List<LoadedRung> sameName) {
    return sameName.stream().map(LoadedRung::origin).collect(Collectors.joining(" and "))
        + " each claim the rung \""
        + sameName.get(0).descriptor().name()
        + "\"";
  }
}
