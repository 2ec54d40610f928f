package aegis.workspace.channel;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** The streams of one step or connection. It holds at most a window of each output stream. */
public final class ChannelSlot {
  /** The last frame of a slot: its type and its number. */
  public record Ending(StepFrame type, int number) {}

  private final StepChannel channel;
  private final int id;
  private final int window;
  private final long maxOutput;
  private final Runnable overflow;
  private final OutputStream input = new Input();
  private final Output[] outputs;
  private final CompletableFuture<Optional<Ending>> ended = new CompletableFuture<>();

  // The monitor guards these and the outputs. It is never held while sending.
  private long inputCredit = StepFrame.WINDOW;
  private boolean takesInput = true;
  private long sent;
  private long received;
  private String log = "";

  ChannelSlot(StepChannel channel, int id, int window, long maxOutput, Runnable overflow) {
    this.channel = channel;
    this.id = id;
    this.window = window;
    this.maxOutput = maxOutput;
    this.overflow = overflow;
    outputs = new Output[] {new Output(1), new Output(2)};
  }

  int id() {
    return id;
  }

  int window() {
    return window;
  }

  public OutputStream stdin() {
    return input;
  }

  public InputStream stdout() {
    return outputs[0];
  }

  public InputStream stderr() {
    return outputs[1];
  }

  /** Completes with the last frame, or with nothing if the channel was closed before it. */
  public CompletableFuture<Optional<Ending>> ended() {
    return ended;
  }

  public synchronized long sent() {
    return sent;
  }

  public synchronized long received() {
    return received;
  }

  /** Returns where the server says that it kept the output, or an empty string. */
  public synchronized String log() {
    return log;
  }

  /** Sends a frame that holds one number, unless the slot has ended. */
  public void send(StepFrame type, int number) {
    if (!ended.isDone()) {
      channel.send(type, 0, id, number);
    }
  }

  /** Handles a frame, and returns whether it was the last. */
  boolean receive(StepFrame type, int stream, byte[] payload, int length) throws ProtocolException {
    int number = ByteBuffer.wrap(payload).order(ByteOrder.LITTLE_ENDIAN).getInt();
    if (type == StepFrame.EXITED || type == StepFrame.SIGNALLED || type == StepFrame.FAILED) {
      require(
          length == Integer.BYTES
              && number >= 0
              && number < (type == StepFrame.SIGNALLED ? 128 : 256));
      closeStreams(false);
      ended.complete(Optional.of(new Ending(type, number)));
      return true;
    }
    boolean overflows;
    synchronized (this) {
      boolean wasWithinLimit = received <= maxOutput;
      switch (type) {
        case DATA -> output(stream).add(payload, length);
        case END -> output(stream).hasEnded = true;
        case CLOSE -> takesInput = false;
        case LOGGED -> log = new String(payload, 0, Math.min(length, 4096), UTF_8);
        case CREDIT -> {
          inputCredit += number;
          require(length == Integer.BYTES && number > 0 && inputCredit <= StepFrame.WINDOW + 2);
        }
        default -> require(false);
      }
      overflows = wasWithinLimit && received > maxOutput;
      notifyAll();
    }
    if (overflows) {
      overflow.run();
    }
    return false;
  }

  private Output output(int stream) throws ProtocolException {
    require(stream == 1 || stream == 2);
    return outputs[stream - 1];
  }

  private static void require(boolean isWellFormed) throws ProtocolException {
    if (!isWellFormed) {
      throw new ProtocolException("a malformed frame");
    }
  }

  void abort(boolean dropsOutput) {
    closeStreams(dropsOutput);
    ended.complete(Optional.empty());
  }

  private synchronized void closeStreams(boolean dropsOutput) {
    takesInput = false;
    for (Output output : outputs) {
      output.hasEnded = true;
      output.start = dropsOutput ? output.end : output.start;
    }
    notifyAll();
  }

  @SuppressWarnings("WaitNotInLoop") // Each caller loops.
  private void awaitChange() throws InterruptedIOException {
    try {
      wait();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
  }

  private final class Input extends OutputStream {
    @Override
    public void write(int value) throws IOException {
      write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      Objects.checkFromIndexSize(offset, length, bytes.length);
      for (int done = 0; done < length; ) {
        int count = takeCredit(Math.min(length - done, StepFrame.MAX_DATA));
        channel.send(StepFrame.DATA, 0, id, bytes, offset + done, count);
        done += count;
      }
    }

    private int takeCredit(int wanted) throws IOException {
      synchronized (ChannelSlot.this) {
        while (takesInput && inputCredit == 0) {
          awaitChange();
        }
        if (!takesInput) {
          throw new IOException("the step takes no more input");
        }
        int count = (int) Math.min(wanted, inputCredit);
        inputCredit -= count;
        sent += count;
        return count;
      }
    }

    @Override
    public void close() {
      synchronized (ChannelSlot.this) {
        if (!takesInput) {
          return;
        }
        takesInput = false;
        ChannelSlot.this.notifyAll();
      }
      send(StepFrame.END, 0);
    }
  }

  private final class Output extends InputStream {
    private final int stream;
    private byte[] buffer = new byte[0];
    private int start;
    private int end;
    private int credit = window;
    private int owed;
    private boolean hasEnded;

    Output(int stream) {
      this.stream = stream;
    }

    void add(byte[] payload, int length) throws ProtocolException {
      require(length <= credit);
      credit -= length;
      int kept = hasEnded ? 0 : (int) Math.max(0, Math.min(length, maxOutput - received));
      received += length;
      if (end + kept > buffer.length) {
        int unread = end - start;
        buffer =
            Arrays.copyOfRange(buffer, start, start + (int) Math.min(window, 2L * (unread + kept)));
        start = 0;
        end = unread;
      }
      System.arraycopy(payload, 0, buffer, end, kept);
      end += kept;
    }

    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      Objects.checkFromIndexSize(offset, length, bytes.length);
      int count;
      int returned = 0;
      synchronized (ChannelSlot.this) {
        while (start == end && !hasEnded && length > 0) {
          awaitChange();
        }
        if (start == end) {
          return length == 0 ? 0 : -1;
        }
        count = Math.min(length, end - start);
        System.arraycopy(buffer, start, bytes, offset, count);
        start += count;
        if (start == end) {
          start = 0;
          end = 0;
        }
        owed += count;
        if (owed >= window / 4 && !hasEnded) {
          returned = owed;
          credit += owed;
          owed = 0;
        }
      }
      if (returned > 0) {
        channel.send(StepFrame.CREDIT, stream, id, returned);
      }
      return count;
    }

    /** Gives the step a broken pipe. */
    @Override
    public void close() {
      boolean wasOpen;
      synchronized (ChannelSlot.this) {
        wasOpen = !hasEnded;
        hasEnded = true;
        start = end;
        ChannelSlot.this.notifyAll();
      }
      if (wasOpen) {
        channel.send(StepFrame.CLOSE, stream, id, 0);
      }
    }
  }
}
