package aegis.e2e;

import aegis.spi.Exit;
import aegis.spi.Feature;
import aegis.spi.Launch;
import aegis.spi.Probe;
import aegis.spi.Rung;
import aegis.spi.RungContext;
import aegis.spi.RungDescriptor;
import aegis.spi.RungException;
import aegis.spi.Running;
import aegis.spi.Sandbox;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Optional;

/**
 * A rung that confines nothing, which the demo must catch. It is usable only while {@code
 * AEGIS_TEST_ABSENT} is unset, and claims the machine in {@code AEGIS_TEST_MACHINE}.
 */
public final class NoConfinementRung implements Rung {
  @Override
  public RungDescriptor descriptor() {
    RungDescriptor.Builder rung = RungDescriptor.builder("leaky", "nothing");
    Optional.ofNullable(System.getenv("AEGIS_TEST_MACHINE")).ifPresent(rung::machine);
    return rung.features(Feature.SYSTEM_PROGRAMS).build();
  }

  @Override
  public Probe probe(RungContext context) {
    return System.getenv("AEGIS_TEST_ABSENT") == null
        ? Probe.usable()
        : Probe.unusable("it was told to be absent", "Unset the variable");
  }

  @Override
  public Sandbox prepare(SandboxSpec spec, RungContext context) {
    return new Bare();
  }

  private static final class Bare implements Sandbox, Running {
    private volatile Process process;

    @Override
    public Running start(Launch launch) throws RungException {
      try {
        process = new ProcessBuilder(launch.command()).start();
        return this;
      } catch (IOException e) {
        throw new RungException(e.toString(), "", e);
      }
    }

    @Override
    public void kill() {
      if (process != null) {
        process.destroyForcibly();
      }
    }

    @Override
    public OutputStream stdin() {
      return process.getOutputStream();
    }

    @Override
    public InputStream stdout() {
      return process.getInputStream();
    }

    @Override
    public InputStream stderr() {
      return process.getErrorStream();
    }

    @Override
    public Exit await() throws InterruptedException {
      return Exit.withCode(process.waitFor());
    }
  }
}
