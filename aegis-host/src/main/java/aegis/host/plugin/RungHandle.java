package aegis.host.plugin;

import static java.util.Objects.requireNonNull;

import aegis.host.thread.ContextLoader;
import aegis.spi.Exit;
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
import java.util.List;

/**
 * The host's only way into a rung's code. It sets the rung's own class loader as the context class
 * loader, which is where many libraries look for their services and resources.
 */
public final class RungHandle {
  private final Rung rung;

  RungHandle(Rung rung) {
    this.rung = rung;
  }

  private ContextLoader enter() {
    return new ContextLoader(rung.getClass().getClassLoader());
  }

  public RungDescriptor descriptor() {
    try (ContextLoader context = enter()) {
      return rung.descriptor();
    }
  }

  public Probe probe(RungContext host) {
    try (ContextLoader context = enter()) {
      return rung.probe(host);
    }
  }

  public Sandbox prepare(SandboxSpec spec, RungContext host) throws RungException {
    try (ContextLoader context = enter()) {
      return new RungSandbox(
          requireNonNull(rung.prepare(spec, host), "the rung returned no sandbox"));
    }
  }

  public void shutdown() {
    try (ContextLoader context = enter()) {
      rung.shutdown();
    }
  }

  @Override
  public String toString() {
    return rung.getClass().getName();
  }

  private final class RungSandbox implements Sandbox {
    private final Sandbox target;

    RungSandbox(Sandbox target) {
      this.target = target;
    }

    @Override
    public Running start(Launch launch) throws RungException {
      try (ContextLoader context = enter()) {
        return new RungProcess(requireNonNull(target.start(launch), "the rung started nothing"));
      }
    }

    @Override
    public boolean isAlive() {
      try (ContextLoader context = enter()) {
        return target.isAlive();
      }
    }

    @Override
    public void kill() {
      try (ContextLoader context = enter()) {
        target.kill();
      }
    }

    @Override
    public void close() {
      try (ContextLoader context = enter()) {
        target.close();
      }
    }
  }

  private final class RungProcess implements Running {
    private final Running target;

    RungProcess(Running target) {
      this.target = target;
    }

    @Override
    public OutputStream stdin() {
      try (ContextLoader context = enter()) {
        return new RungStdin(target.stdin());
      }
    }

    @Override
    public InputStream stdout() {
      try (ContextLoader context = enter()) {
        return new RungOutput(target.stdout());
      }
    }

    @Override
    public InputStream stderr() {
      try (ContextLoader context = enter()) {
        return new RungOutput(target.stderr());
      }
    }

    @Override
    public Exit await() throws InterruptedException, RungException {
      try (ContextLoader context = enter()) {
        return target.await();
      }
    }

    @Override
    public List<String> checkpoint() throws RungException {
      try (ContextLoader context = enter()) {
        return target.checkpoint();
      }
    }

    @Override
    public void commit() throws RungException {
      try (ContextLoader context = enter()) {
        target.commit();
      }
    }

    @Override
    public void signal(int number) {
      try (ContextLoader context = enter()) {
        target.signal(number);
      }
    }
  }

  private final class RungStdin extends OutputStream {
    private final OutputStream target;

    RungStdin(OutputStream target) {
      this.target = target;
    }

    @Override
    public void write(int b) throws IOException {
      try (ContextLoader context = enter()) {
        target.write(b);
      }
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      try (ContextLoader context = enter()) {
        target.write(bytes, offset, length);
      }
    }

    @Override
    public void flush() throws IOException {
      try (ContextLoader context = enter()) {
        target.flush();
      }
    }

    @Override
    public void close() throws IOException {
      try (ContextLoader context = enter()) {
        target.close();
      }
    }
  }

  private final class RungOutput extends InputStream {
    private final InputStream target;

    RungOutput(InputStream target) {
      this.target = target;
    }

    @Override
    public int read() throws IOException {
      try (ContextLoader context = enter()) {
        return target.read();
      }
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      try (ContextLoader context = enter()) {
        return target.read(bytes, offset, length);
      }
    }

    @Override
    public long transferTo(OutputStream out) throws IOException {
      try (ContextLoader context = enter()) {
        return target.transferTo(out);
      }
    }

    @Override
    public void close() throws IOException {
      try (ContextLoader context = enter()) {
        target.close();
      }
    }
  }
}
