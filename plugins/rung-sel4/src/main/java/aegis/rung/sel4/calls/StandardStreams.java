package aegis.rung.sel4.calls;

import aegis.rung.sel4.files.ErrnoException;
import aegis.rung.sel4.files.FileNode;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The three pipes between the host and the tool. */
public final class StandardStreams implements Closeable {
  private static final int CAPACITY = 1 << 16;

  private final List<Pipe> pipes = new ArrayList<>();

  public StandardStreams() throws IOException {
    try {
      while (pipes.size() < 3) {
        pipes.add(Pipe.open());
      }
    } catch (IOException e) {
      close();
      throw e;
    }
  }

  public OutputStream stdin() {
    return Channels.newOutputStream(pipes.get(0).sink());
  }

  public InputStream stdout() {
    return Channels.newInputStream(pipes.get(1).source());
  }

  public InputStream stderr() {
    return Channels.newInputStream(pipes.get(2).source());
  }

  /** Returns the tool's ends, in the order of their descriptors. */
  List<OpenFile> ends(FileNode node) {
    return List.of(
        new Input(node, pipes.get(0).source()),
        new Output(node, pipes.get(1).sink()),
        new Output(node, pipes.get(2).sink()));
  }

  /** Closes the tool's ends. What it wrote can still be read. */
  public void closeToolEnds() {
    for (int i = 0; i < pipes.size(); i++) {
      closeUnchecked(i == 0 ? pipes.get(i).source() : pipes.get(i).sink());
    }
  }

  @Override
  public void close() {
    pipes.forEach(
        pipe -> List.of(pipe.source(), pipe.sink()).forEach(StandardStreams::closeUnchecked));
  }

  private static void closeUnchecked(Closeable end) {
    try {
      end.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static final class Input extends OpenFile {
    private final Pipe.SourceChannel source;

    Input(FileNode node, Pipe.SourceChannel source) {
      super(node, O_RDONLY);
      this.source = source;
    }

    @Override
    byte[] read(int maxBytes) throws IOException {
      ErrnoException.require(!has(O_NONBLOCK) || isReady(0), ErrnoException.EAGAIN);
      ByteBuffer buffer = ByteBuffer.allocate(Math.min(maxBytes, CAPACITY));
      return Arrays.copyOf(buffer.array(), Math.max(0, source.read(buffer)));
    }

    @Override
    boolean isReady(long millis) throws IOException {
      try (Selector selector = Selector.open()) {
        source.configureBlocking(false).register(selector, SelectionKey.OP_READ);
        return (millis == 0 ? selector.selectNow() : selector.select(millis)) > 0;
      } finally {
        source.configureBlocking(true);
      }
    }

    @Override
    void close() throws IOException {
      source.close();
    }
  }

  private static final class Output extends OpenFile {
    private final Pipe.SinkChannel sink;

    Output(FileNode node, Pipe.SinkChannel sink) {
      super(node, O_WRONLY);
      this.sink = sink;
    }

    @Override
    void write(byte[] bytes) throws ErrnoException {
      try {
        for (ByteBuffer left = ByteBuffer.wrap(bytes); left.hasRemaining(); ) {
          sink.write(left);
        }
      } catch (IOException readerClosed) {
        throw new ErrnoException(ErrnoException.EPIPE);
      }
    }

    @Override
    void close() throws IOException {
      sink.close();
    }
  }
}
