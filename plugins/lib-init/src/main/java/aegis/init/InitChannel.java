package aegis.init;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.linux.SplicePipe;
import aegis.spi.Endpoint;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** The host's end of the one byte stream to a sandbox. Nothing that arrives on it is trusted. */
final class InitChannel {
  private final InputStream in;
  private final OutputStream out;
  private final ChannelOutputStream stdin = new ChannelOutputStream(0, this::send);
  private final TunnelTable tunnels;
  private final ChannelInputStream stdout = new ChannelInputStream(1, this::send);
  private final ChannelInputStream stderr = new ChannelInputStream(2, this::send);
  private final CompletableFuture<Optional<Frame>> ready = new CompletableFuture<>();
  private final CompletableFuture<Optional<Frame>> last = new CompletableFuture<>();

  /** Used again for each frame, since new memory is slower to fill than the pipe is. */
  private byte[] room = new byte[0];

  InitChannel(
      InputStream in,
      OutputStream out,
      Supplier<Optional<SplicePipe>> sidings,
      List<Endpoint> granted) {
    this.in = in;
    this.out = out;
    tunnels = new TunnelTable(granted, this::send, new ConnectionSplicer(this, sidings));
  }

  TunnelTable tunnels() {
    return tunnels;
  }

  OutputStream stdin() {
    return stdin;
  }

  InputStream stdout() {
    return stdout;
  }

  InputStream stderr() {
    return stderr;
  }

  /** Completes with READY, or with nothing if the channel ends first. */
  CompletableFuture<Optional<Frame>> ready() {
    return ready;
  }

  /** Completes with EXIT or ERROR, or with nothing if the channel ends first. */
  CompletableFuture<Optional<Frame>> last() {
    return last;
  }

  /** Sends a frame, unless the sandbox has gone, which {@link #listen} finds out. */
  void send(Frame frame) {
    synchronized (out) {
      room = frame.encodedIn(room);
      try {
        out.write(room, 0, frame.size());
        out.flush();
      } catch (IOException gone) {
        stdin.end();
      }
    }
  }

  /** Sends a frame of data that waits in a siding. Half a frame ends the channel. */
  void send(int stream, SplicePipe siding, int count) throws IOException {
    synchronized (out) {
      try {
        out.write(Frame.dataHeader(stream, count));
        out.flush();
        siding.drain(count);
      } catch (IOException e) {
        out.close();
        throw e;
      }
    }
  }

  /** Fails all further writes to the tool. */
  void endInput() {
    stdin.end();
  }

  /** Takes frames until the channel ends, or one is an error. It never waits for a reader. */
  void listen() {
    try (in) {
      Optional<Frame> frame = Frame.read(in);
      while (frame.isPresent() && frame.get().type() != FrameType.ERROR) {
        take(frame.get());
        frame = Frame.read(in);
      }
      last.complete(frame);
    } catch (IOException e) {
      String text = "the sandbox sent " + e.getMessage();
      last.complete(Optional.of(Frame.error(InitError.PROTOCOL, 0, text.getBytes(UTF_8))));
    } finally {
      last.complete(Optional.empty());
      ready.complete(Optional.empty());
      stdin.end();
      stdout.end();
      stderr.end();
      tunnels.closeAll();
    }
  }

  private void take(Frame frame) throws ProtocolException {
    if (ready.isDone() == (frame.type() == FrameType.READY)) {
      throw new ProtocolException(frame.type() + " out of turn");
    }
    if (frame.type() == FrameType.READY) {
      if (frame.stream() != Protocol.VERSION) {
        throw new ProtocolException(
            "version %d of the init's protocol, and this host has version %d"
                .formatted(frame.stream(), Protocol.VERSION));
      }
      ready.complete(Optional.of(frame));
      return;
    }
    if (frame.type() == FrameType.DATAGRAM
        || (frame.stream() >= Protocol.FIRST_CONNECTION && frame.type() != FrameType.EXIT)) {
      tunnels.take(frame);
      return;
    }
    ChannelInputStream inbox = frame.stream() == 1 ? stdout : stderr;
    switch (frame.type()) {
      case DATA -> inbox.offer(frame.payload());
      case CREDIT -> stdin.credit(frame.number());
      case EXIT -> last.complete(Optional.of(frame));
      case END -> {
        if (frame.stream() == 0) {
          stdin.end();
        } else {
          inbox.end();
        }
      }
      default -> throw new ProtocolException(frame.type() + " out of turn");
    }
  }
}
