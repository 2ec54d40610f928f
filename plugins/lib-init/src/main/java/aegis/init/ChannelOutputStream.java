package aegis.init;

import java.io.IOException;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * Writes a stream that the tool reads. It sends only what the init has given credit for, so its
 * data never blocks other frames.
 */
final class ChannelOutputStream extends OutputStream {
  private final int stream;
  private final Consumer<Frame> send;
  private int credit = InitProtocol.WINDOW;
  private boolean ended;

  ChannelOutputStream(int stream, Consumer<Frame> send) {
    this.stream = stream;
    this.send = send;
  }

  synchronized void credit(int more) throws ProtocolException {
    if (more <= 0 || more > InitProtocol.WINDOW - credit) {
      throw new ProtocolException("credit for input that it never had");
    }
    credit += more;
    notifyAll();
  }

  /** Makes all further writes fail, and tells whether the stream was still open. */
  synchronized boolean end() {
    boolean wasOpen = !ended;
    ended = true;
    notifyAll();
    return wasOpen;
  }

  /** Waits for credit, and returns how many of the wanted bytes the next frame is to carry. */
  synchronized int reserve(int wanted) throws IOException {
    while (credit == 0 && !ended) {
      InterruptibleWait.await(this);
    }
    if (ended) {
      throw new IOException("the tool's input is closed");
    }
    int count = Math.min(wanted, credit);
    credit -= count;
    return count;
  }

  @Override
  public void write(int b) throws IOException {
    write(new byte[] {(byte) b}, 0, 1);
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    Objects.checkFromIndexSize(offset, length, bytes.length);
    for (int from = offset; from < offset + length; ) {
      int to = from + reserve(Math.min(offset + length - from, InitProtocol.MAX_DATA));
      send.accept(new Frame(FrameType.DATA, stream, bytes, from, to));
      from = to;
    }
  }

  @Override
  public void close() {
    if (end()) {
      send.accept(Frame.end(stream));
    }
  }
}
