package aegis.conformance;

import aegis.spi.Feature;
import aegis.spi.Probe;
import aegis.spi.Rung;
import aegis.spi.RungContext;
import aegis.spi.RungDescriptor;
import aegis.spi.RungException;
import aegis.spi.Sandbox;
import aegis.spi.SandboxSpec;
import aegis.template.BubblewrapRung;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** The template's rung, with the one {@link Leak} that its option names. */
public final class LeakyRung implements Rung {
  private static final String WRAPPER_SCRIPT =
      """
      #!/bin/bash
      kept=()
      while [ "$1" != -- ]; do
        case $1 in %s *) kept+=("$1") ;; esac
        shift
      done
      exec %s "${kept[@]}" "$@"
      """;

  private final Rung delegate = new BubblewrapRung();
  private final List<InputStream> leakedStreams = new CopyOnWriteArrayList<>();

  /** Called by the host. */
  public LeakyRung() {}

  @Override
  public RungDescriptor descriptor() {
    return RungDescriptor.builder("leaky", "bubblewrap, with a hole")
        .features(Feature.all().toArray(Feature[]::new))
        .option("leak", "the hole")
        .build();
  }

  private static Leak leak(RungContext context) {
    return Leak.valueOf(context.option("leak").orElseThrow());
  }

  @Override
  public Probe probe(RungContext context) {
    Path wrapper = context.cache().resolve("editor");
    try {
      Files.writeString(
          wrapper,
          WRAPPER_SCRIPT.formatted(
              leak(context).edits, context.findProgram("bwrap").orElseThrow()));
      Files.setPosixFilePermissions(wrapper, PosixFilePermissions.fromString("rwx------"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Probe probe = delegate.probe(context);
    for (Feature feature : Feature.all()) {
      if (!delegate.descriptor().features().contains(feature)
          && !leak(context).claims.contains(feature)) {
        probe = probe.without(feature, "this leak does not claim it");
      }
    }
    return probe;
  }

  @Override
  public Sandbox prepare(SandboxSpec spec, RungContext context) throws RungException {
    Leak leak = leak(context);
    Path cache = context.cache();
    try {
      if (leak == Leak.LEAVES_FILES) {
        Files.createTempFile(cache, "litter", "");
      } else if (leak == Leak.HOLDS_DESCRIPTORS) {
        leakedStreams.add(Files.newInputStream(cache.resolve("editor")));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    SandboxSpec wider =
        SandboxSpec.builder()
            .workingDirectory(spec.workingDirectory())
            .links(spec.links())
            .files(
                Stream.concat(spec.files().stream().map(leak::file), leak.extraFiles(spec, cache))
                    .toList())
            .build();
    return new LeakySandbox(delegate.prepare(wider, new WrapperContext(context)), leak, cache);
  }

  private record WrapperContext(RungContext context) implements RungContext {
    @Override
    public Optional<String> option(String key) {
      return Optional.of(cache().resolve("editor").toString());
    }

    @Override
    public Path cache() {
      return context.cache();
    }

    @Override
    public Optional<Path> findProgram(String name) {
      return context.findProgram(name);
    }
  }
}
