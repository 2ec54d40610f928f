package aegis.rung.sel4;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import aegis.api.Limits;
import aegis.spi.RungContext;
import aegis.spi.Sandbox;
import aegis.spi.SandboxSpec;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A pool must detect a machine that died while idle, or the next call would fail. */
class WaitingMachineTest {
  private record Context(Path cache) implements RungContext {
    @Override
    public Optional<String> option(String key) {
      return Optional.empty();
    }

    @Override
    public Optional<Path> findProgram(String name) {
      return Stream.of(System.getenv("PATH").split(":", -1))
          .map(folder -> Path.of(folder).resolve(name))
          .filter(Files::isExecutable)
          .findFirst();
    }
  }

  @Test
  void itIsAliveUntilItsEmulatorDies(@TempDir Path cache) throws Exception {
    assumeFalse(
        System.getenv().getOrDefault("MICROKIT_SDK", "").isBlank(), "MICROKIT_SDK is not set");
    SandboxSpec spec =
        SandboxSpec.builder().limits(Limits.unset().withMemory(64 << 20), Limits.unset()).build();
    try (Sandbox sandbox = new Sel4Rung().prepare(spec, new Context(cache))) {
      assertThat(sandbox.isAlive()).isTrue();
      ProcessHandle.current()
          .descendants()
          .filter(process -> process.info().command().orElse("").contains("qemu-system"))
          .findFirst()
          .orElseThrow()
          .destroyForcibly();
      for (int waited = 0; sandbox.isAlive() && waited < 60_000; waited += 10) {
        Thread.sleep(10);
      }
      assertThat(sandbox.isAlive()).isFalse();
    }
  }
}
