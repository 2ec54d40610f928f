package aegis.init;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.linux.SplicePipe;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** The host's end of the one byte stream to a sandbox. Nothing that arrives on it is trusted. */
final class InitChannel {
  private final InputStream in;
  private final OutputStream out;
  private final ChannelOutputStream stdin = new ChannelOutputStream(0, this::send);
  private final TunnelTable tunnels;
  private final EventDecoder events;
  private final ChannelInputStream stdout = new ChannelInputStream(1, this::send);
  private final ChannelInputStream stderr = new ChannelInputStream(2, this::send);
  private final CompletableFuture<Optional<Frame>> ready = new CompletableFuture<>();
  private final CompletableFuture<Optional<Frame>> last = new CompletableFuture<>();

  /**
   * Reused for each frame, because filling newly allocated memory is slower than writing to the
   * pipe.
   */
  private byte[] sendBuffer = new byte[0];

  /** The same for each DATA frame that arrives. */
  private byte[] dataBuffer = new byte[0];

  InitChannel(
      InputStream in,
      OutputStream out,
      Supplier<Optional<SplicePipe>> splicePipes,
      SandboxSpec spec) {
    this.in = in;
    this.out = out;
    LoopbackAddresses addresses = new LoopbackAddresses(spec.network());
    events = new EventDecoder(spec, addresses);
    tunnels =
        new TunnelTable(
            addresses, spec.reportsAccess(), this::send, new ConnectionSplicer(this, splicePipes));
  }

  EventDecoder events() {
    return events;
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

  /**
   * Sends a frame. If the sandbox has gone, the frame is dropped and {@link #listen} reports the
   * end.
   */
  void send(Frame frame) {
    synchronized (out) {
      sendBuffer = frame.encodedIn(sendBuffer);
      try {
        out.write(sendBuffer, 0, frame.size());
        out.flush();
      } catch (IOException gone) {
        stdin.end();
      }
    }
  }

  /**
   * Sends a DATA frame whose bytes are in a splice pipe. If that fails partway, it closes the
   * channel.
   */
  void send(int stream, SplicePipe splicePipe, int count) throws IOException {
    synchronized (out) {
      try {
        out.write(Frame.dataHeader(stream, count));
        out.flush();
        splicePipe.drain(count);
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

  /**
   * Reads frames until the channel ends or an ERROR arrives. It never waits for the readers of the
   * streams.
   */
  void listen() {
    try (in) {
      Optional<Frame> frame = Frame.read(in, this::dataBuffer);
      while (frame.isPresent() && frame.get().type() != FrameType.ERROR) {
        receive(frame.get());
        frame = Frame.read(in, this::dataBuffer);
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

  private byte[] dataBuffer(int length) {
    if (dataBuffer.length < length) {
      dataBuffer = new byte[length];
    }
    return dataBuffer;
  }

  private void receive(Frame frame) throws ProtocolException {
    if (ready.isDone() == (frame.type() == FrameType.READY)) {
      throw new ProtocolException(frame.type() + " out of turn");
    }
    if (frame.type() == FrameType.READY) {
      if (frame.stream() != InitProtocol.VERSION) {
        throw new ProtocolException(
            "version %d of the init's protocol, and this host has version %d"
                .formatted(frame.stream(), InitProtocol.VERSION));
      }
      ready.complete(Optional.of(frame));
      return;
    }
    if (frame.type() == FrameType.FULL || frame.type() == FrameType.ATTEMPT) {
      events.receive(frame);
      return;
    }
    if (frame.type() == FrameType.DATAGRAM
        || (frame.stream() >= InitProtocol.FIRST_CONNECTION && frame.type() != FrameType.EXIT)) {
      tunnels.receive(frame);
      return;
    }
    ChannelInputStream output = frame.stream() == 1 ? stdout : stderr;
    switch (frame.type()) {
      case DATA -> output.offer(frame);
      case CREDIT -> stdin.credit(frame.number());
      case EXIT -> last.complete(Optional.of(frame));
      case END -> {
        if (frame.stream() == 0) {
          stdin.end();
        } else {
          output.end();
        }
      }
      default -> throw new ProtocolException(frame.type() + " out of turn");
    }
  }
}
