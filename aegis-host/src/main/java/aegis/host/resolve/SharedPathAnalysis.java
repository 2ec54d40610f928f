package aegis.host.resolve;

import static aegis.host.resolve.SharedPathWarning.MAX_NAMES;

import aegis.host.config.Secret;
import aegis.host.config.Tool;
import aegis.host.resolve.GrantIndex.Holder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Finds the ways by which data passes between tools through files, where no label follows it. */
public final class SharedPathAnalysis {
  /** Enough to fill a warning, even if the tag's source is among them. */
  private static final int MAX_SAMPLE = MAX_NAMES + 2;

  private record Tag(String name, boolean isTaint) {
    boolean isOn(ResolvedTool resolved) {
      return (isTaint ? resolved.label().taints() : resolved.label().secrecy()).contains(name);
    }
  }

  /** The grants at a path, or those inside it, whose tools lack a tag. */
  private record Query(Path path, boolean inside, Tag tag) {}

  private final GrantIndex grants;
  private final GrantIndex writers;
  private final Set<String> refused = new HashSet<>();
  private final Map<Query, List<Holder>> samples = new HashMap<>();
  private final Map<Path, SharedPathWarning> byPath = new HashMap<>();
  private final Map<ResolvedTool, Set<SharedPathWarning>> bySource = new HashMap<>();
  private final Map<Path, Optional<Tool>> linkWriters = new HashMap<>();

  public SharedPathAnalysis(List<ResolvedTool> resolvedTools) {
    grants = new GrantIndex(resolvedTools);
    writers =
        new GrantIndex(
            resolvedTools.stream().filter(p -> !p.definition().writable().isEmpty()).toList());
    resolvedTools.forEach(resolved -> refused.addAll(resolved.definition().refusedTaints()));
    for (ResolvedTool source : resolvedTools) {
      List<Tag> tags = tagsOf(source);
      for (Path path : tags.isEmpty() ? Set.<Path>of() : new LinkedHashSet<>(source.granted())) {
        findLosses(source, path, tags);
      }
    }
  }

  private List<Tag> tagsOf(ResolvedTool source) {
    Stream<String> secrecy =
        Stream.concat(source.label().secrecy().stream(), source.definition().cleared().stream());
    // A taint that no tool refuses changes nothing.
    Stream<String> taints = source.label().taints().stream().filter(refused::contains);
    return Stream.concat(
            secrecy.distinct().map(name -> new Tag(name, false)),
            taints.map(name -> new Tag(name, true)))
        .toList();
  }

  @SuppressWarnings("ReferenceEquality")
  private void findLosses(ResolvedTool source, Path path, List<Tag> tags) {
    List<Path> around = grants.grantsAround(path);
    boolean writes = source.mayWrite(path);
    for (Tag tag : tags) {
      // A tool's own secrecy describes what it reads. Other tags reach only what it writes.
      boolean isInFiles = !tag.isTaint() && tag.isOn(source);
      if (!isInFiles && !writes) {
        continue;
      }
      Predicate<Holder> isOther = holder -> holder.resolved() != source;
      List<Holder> readers = new ArrayList<>();
      around.forEach(outer -> readers.addAll(find(new Query(outer, false, tag), isOther)));
      readers.addAll(
          find(
              new Query(path, true, tag),
              isOther.and(holder -> isInFiles || source.mayWrite(holder.path()))));
      for (Holder reader : readers) {
        SharedPathWarning warning = byPath.computeIfAbsent(path, SharedPathWarning::new);
        warning.add(source.definition(), reader.resolved().definition(), tag.name(), tag.isTaint());
        bySource.computeIfAbsent(source, unused -> new LinkedHashSet<>()).add(warning);
      }
    }
  }

  /** Returns a few of the wanted holders if there are any, mostly from a remembered sample. */
  private List<Holder> find(Query query, Predicate<Holder> wanted) {
    List<Holder> all = query.inside() ? grants.inside(query.path()) : grants.at(query.path());
    Predicate<Holder> lacksTag = holder -> !query.tag().isOn(holder.resolved());
    if (all.size() > MAX_SAMPLE) {
      List<Holder> sample = samples.computeIfAbsent(query, unused -> first(all, lacksTag));
      List<Holder> found = first(sample, wanted);
      if (!found.isEmpty() || sample.size() < MAX_SAMPLE) {
        return found;
      }
    }
    return first(all, lacksTag.and(wanted));
  }

  private static List<Holder> first(List<Holder> holders, Predicate<Holder> wanted) {
    return holders.stream().filter(wanted).limit(MAX_SAMPLE).toList();
  }

  /**
   * Returns a sentence for each of this tool's paths and secrets that another tool can get at. The
   * tools that lose a tag through one path all get the same sentence.
   */
  public List<String> warningsFor(ResolvedTool source) {
    List<String> warnings = new ArrayList<>();
    bySource.getOrDefault(source, Set.of()).forEach(warning -> warnings.add(warning.text()));
    for (Secret secret : source.definition().secrets()) {
      secret
          .file()
          .flatMap(file -> ResolvedPath.ifAny(source.definition().directory().resolve(file)))
          .flatMap(resolvedPath -> exposure(secret, resolvedPath.real()))
          .ifPresent(warnings::add);
    }
    return warnings;
  }

  private Optional<String> exposure(Secret secret, Path file) {
    Set<Tool> readers = new LinkedHashSet<>();
    for (Path outer : grants.grantsAround(file)) {
      first(grants.at(outer), any -> true)
          .forEach(holder -> readers.add(holder.resolved().definition()));
    }
    return readers.isEmpty()
        ? Optional.empty()
        : Optional.of(
            "%s can read %s, which holds the secret %s. Move it out of the grants"
                .formatted(SharedPathWarning.listed(readers), file, secret.name()));
  }

  /** Returns a tool that can point this link elsewhere, if there is one. */
  public Optional<Tool> writerOf(Path link) {
    return linkWriters.computeIfAbsent(link, this::findWriter);
  }

  private Optional<Tool> findWriter(Path link) {
    for (Path outer : writers.grantsAround(link)) {
      for (Holder holder : writers.at(outer)) {
        if (holder.resolved().mayWrite(link)) {
          return Optional.of(holder.resolved().definition());
        }
      }
    }
    return Optional.empty();
  }
}
