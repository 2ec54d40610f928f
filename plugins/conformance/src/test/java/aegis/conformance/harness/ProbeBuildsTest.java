package aegis.conformance.harness;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import aegis.host.Aegis;
import aegis.host.config.ConfigException;
import aegis.spi.Probe;
import aegis.spi.Rung;
import aegis.spi.RungContext;
import aegis.spi.RungDescriptor;
import aegis.spi.RungException;
import aegis.spi.Sandbox;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProbeBuildsTest {
  @TempDir Path folder;

  private record RungFor(String machine) implements Rung {
    @Override
    public RungDescriptor descriptor() {
      return RungDescriptor.builder("board", "a board").machine(machine).build();
    }

    @Override
    public Probe probe(RungContext context) {
      return Probe.usable();
    }

    @Override
    public Sandbox prepare(SandboxSpec spec, RungContext context) throws RungException {
      throw new RungException("this rung is only checked", "");
    }
  }

  private Optional<ConfigException> withNoAarch64Probe(Rung rung) throws IOException {
    assumeTrue(System.getProperty("os.arch").equals("amd64"), "aarch64 is native here");
    ProbeBuilds.unpack(folder);
    Files.deleteIfExists(folder.resolve("aarch64/probe"));
    Path plugins = Files.createDirectory(folder.resolve("plugins"));
    try (Aegis host =
        Aegis.builder().plugins(plugins).state(folder.resolve("state")).rung(rung).build()) {
      return ProbeBuilds.missingBuild(
          host, new RungUnderTest(plugins, "board", "", Map.of()), folder);
    }
  }

  @Test
  void aRungWhoseProbeWasLeftOutIsToldWhichPackagesToInstall() throws IOException {
    assertThat(withNoAarch64Probe(new RungFor("aarch64")).orElseThrow())
        .hasMessageContainingAll(
            "rung \"board\"", "gcc-aarch64-linux-gnu libc6-dev-arm64-cross", "build Aegis again");
  }

  @Test
  void aRungThatRunsTheHostsProgramsNeedsNoOtherProbe() throws IOException {
    assertThat(withNoAarch64Probe(new RungFor("x86_64"))).isEmpty();
  }
}
