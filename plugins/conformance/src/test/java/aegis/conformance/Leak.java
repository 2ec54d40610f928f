package aegis.conformance;

import aegis.spi.Feature;
import aegis.spi.FileGrant;
import aegis.spi.Launch;
import aegis.spi.SandboxSpec;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A deliberate defect in the template's rung. A hook changes nothing unless it is overridden. */
@SuppressWarnings("ImmutableEnumChecker") // Features are constants.
enum Leak {
  SHOWS_THE_WORKING_DIRECTORY {
    @Override
    Stream<FileGrant> extraFiles(SandboxSpec spec, Path cache) {
      return Stream.of(FileGrant.read(spec.workingDirectory(), true));
    }
  },
  OPENS_THE_WORKING_DIRECTORY {
    @Override
    Stream<FileGrant> extraFiles(SandboxSpec spec, Path cache) {
      return Stream.of(FileGrant.write(spec.workingDirectory(), true));
    }
  },
  MAKES_GRANTS_WRITABLE {
    @Override
    FileGrant file(FileGrant file) {
      return file.isSystem() ? file : FileGrant.write(file.path(), file.isDirectory());
    }
  },
  FOLLOWS_LINKS {
    @Override
    FileGrant file(FileGrant file) {
      return FileGrant.system(file.path(), file.isDirectory());
    }
  },
  SHARES_TEMPORARY_FILES {
    @Override
    Stream<FileGrant> extraFiles(SandboxSpec spec, Path cache) {
      return Stream.of(FileGrant.write(cache.toString(), true));
    }

    @Override
    Launch launch(Launch launch, Path cache) {
      return with(launch, "TMPDIR", cache.toString());
    }
  },
  LOSES_WRITES("--remount-ro) shift ;;"),
  LOCKS_A_COPY(
      """
      --bind)
        kept+=(--bind "$2" "$3")
        for file in "$2"/*; do
          copy=$0.$$.${file##*/}
          cp "$file" "$copy"
          kept+=(--bind "$copy" "$file")
        done
        shift 2 ;;
      """,
      Feature.FILE_LOCKS),
  PASSES_A_VARIABLE {
    @Override
    Launch launch(Launch launch, Path cache) {
      return with(launch, "HOSTS_OWN", "value");
    }
  },
  PUTS_VARIABLES_ON_A_COMMAND_LINE {
    @Override
    Launch launch(Launch launch, Path cache) {
      List<String> command = new ArrayList<>(List.of("/usr/bin/env"));
      launch.environment().forEach((name, value) -> command.add(name + "=" + value));
      command.addAll(launch.command());
      return Launch.of(command, Map.of());
    }
  },
  PASSES_A_DESCRIPTOR("--chdir) exec 7<\"$0\"; kept+=(\"$1\") ;;"),
  SHARES_THE_NETWORK("--unshare-net) ;; --seccomp) shift ;;"),
  HAS_NO_FILTER("--seccomp) shift ;;"),
  SHARES_PROCESSES("--unshare-pid | --as-pid-1) ;;"),
  KEEPS_A_CAPABILITY("--chdir) kept+=(--cap-add CAP_CHOWN \"$1\") ;;"),
  OUTLIVES_THE_HOST("--die-with-parent) ;;"),
  ONLY_PRETENDS_TO_KILL,
  LEAVES_FILES,
  HOLDS_DESCRIPTORS,
  DROPS_CARRIAGE_RETURNS,
  DROPS_EMPTY_ARGUMENTS {
    @Override
    Launch launch(Launch launch, Path cache) {
      return Launch.of(
          launch.command().stream().filter(word -> !word.isEmpty()).toList(), launch.environment());
    }
  },
  HIDES_THE_EXIT_CODE,
  CLAIMS_IMAGES(Feature.IMAGES) {
    @Override
    Stream<FileGrant> extraFiles(SandboxSpec spec, Path cache) {
      return Stream.of("/usr", "/bin", "/lib", "/lib64")
          .filter(path -> Files.exists(Path.of(path)))
          .map(path -> FileGrant.system(path, true));
    }
  },
  CLAIMS_STAGED_WRITES(Feature.STAGED_WRITES),
  CLAIMS_A_NETWORK(Feature.NETWORK),
  CLAIMS_SIGNALS(Feature.SIGNALS),
  CLAIMS_A_MEMORY_LIMIT(Feature.MEMORY_LIMIT),
  CLAIMS_A_PROCESS_LIMIT(Feature.PROCESS_LIMIT),
  CLAIMS_A_CPU_LIMIT(Feature.CPU_LIMIT);

  /** Branches of a shell {@code case} statement, which edit the options passed to bubblewrap. */
  final String edits;

  final List<Feature> claims;

  Leak(Feature... claims) {
    this.edits = "";
    this.claims = List.of(claims);
  }

  Leak(String edits, Feature... claims) {
    this.edits = edits;
    this.claims = List.of(claims);
  }

  Stream<FileGrant> extraFiles(SandboxSpec spec, Path cache) {
    return Stream.empty();
  }

  FileGrant file(FileGrant file) {
    return file;
  }

  Launch launch(Launch launch, Path cache) {
    return launch;
  }

  private static Launch with(Launch launch, String name, String value) {
    Map<String, String> more = new HashMap<>(launch.environment());
    more.put(name, value);
    return Launch.of(launch.command(), more);
  }
}
