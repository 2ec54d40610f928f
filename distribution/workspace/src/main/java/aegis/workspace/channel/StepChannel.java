package aegis.workspace.channel;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The host's end of the streams of one step server. The server runs beside the tool, so every frame
 * is checked. The thread that listens never writes, and never waits for a reader.
 */
// The ordinals are the protocol's numbers, and each buffer is allocated here, with no offset.
@SuppressWarnings({"EnumOrdinal", "ByteBufferBackingArray"})
public final class StepChannel {
  /**
   * What to start.
   *
   * @param rows the height of a terminal, or 0 for pipes
   * @param term the terminal's type, or an empty string
   * @param log a file's name in the sandbox's temporary folder, or an empty string. The output is
   *     kept there if it is longer than {@code logAbove}.
   */
  public record Start(
      List<String> command,
      boolean joinsOutput,
      int rows,
      int columns,
      String term,
      String log,
      int logAbove) {}

  private static final StepFrame[] TYPES = StepFrame.values();

  private final DataInputStream in;
  private final OutputStream out;
  private final CompletableFuture<Boolean> ready = new CompletableFuture<>();
  private final Map<Integer, ChannelSlot> slots = new ConcurrentHashMap<>();
  private final AtomicInteger lastId = new AtomicInteger();
  private volatile boolean closed;

  public StepChannel(InputStream fromServer, OutputStream toServer) {
    in = new DataInputStream(new BufferedInputStream(fromServer));
    out = toServer;
  }

  /** Completes with whether the server has started. */
  public CompletableFuture<Boolean> ready() {
    return ready;
  }

  /**
   * Returns a slot for a step or a connection, of which the server knows nothing yet.
   *
   * @param window the most unread bytes of each output stream
   * @param maxOutput the most bytes to take from both together, after which {@code overflow} runs
   */
  public ChannelSlot newSlot(int window, long maxOutput, Runnable overflow) {
    ChannelSlot slot = new ChannelSlot(this, lastId.incrementAndGet(), window, maxOutput, overflow);
    slots.put(slot.id(), slot);
    if (closed) {
      slot.abort(true);
    }
    return slot;
  }

  public void start(ChannelSlot slot, Start start) {
    List<String> strings =
        new ArrayList<>(List.of(start.log(), start.term().isEmpty() ? "" : "TERM=" + start.term()));
    strings.addAll(start.command());
    byte[] text = (String.join("\0", strings) + "\0").getBytes(UTF_8);
    ByteBuffer payload = buffer(12 + text.length);
    payload.putShort((short) start.rows()).putShort((short) start.columns());
    payload.putInt(slot.window()).putInt(start.logAbove()).put(text);
    int flags =
        (start.rows() > 0 ? StepFrame.TERMINAL : 0) | (start.joinsOutput() ? StepFrame.JOINED : 0);
    send(StepFrame.START, flags, slot.id(), payload.array(), 0, payload.capacity());
  }

  public void connect(ChannelSlot slot, int port) {
    send(StepFrame.CONNECT, 0, slot.id(), port);
  }

  void send(StepFrame type, int stream, int id, int number) {
    send(type, stream, id, buffer(Integer.BYTES).putInt(number).array(), 0, Integer.BYTES);
  }

  /** Waits while the server does not read, at most until the sandbox is killed. */
  void send(StepFrame type, int stream, int id, byte[] payload, int offset, int length) {
    ByteBuffer frame = buffer(StepFrame.HEADER_SIZE + length);
    frame.putShort((short) type.ordinal()).putShort((short) stream).putInt(id).putInt(length);
    frame.put(payload, offset, length);
    synchronized (out) {
      try {
        out.write(frame.array());
      } catch (IOException serverHasGone) {
        // The listening thread finds that too, and ends every slot.
      }
    }
  }

  /** Handles frames until the server's output ends, and throws if one is malformed. */
  public void listen() throws IOException {
    byte[] payload = new byte[StepFrame.MAX_DATA];
    ByteBuffer header = buffer(StepFrame.HEADER_SIZE);
    while (in.readNBytes(header.array(), 0, header.capacity()) == header.capacity()) {
      int type = header.getChar(0);
      int length = header.getInt(8);
      if (type >= TYPES.length || length < 0 || length > payload.length) {
        throw new ProtocolException("a malformed frame");
      }
      if (in.readNBytes(payload, 0, length) < length) {
        return;
      }
      if (TYPES[type] == StepFrame.READY && ready.complete(true)) {
        continue;
      }
      ChannelSlot slot = slots.get(header.getInt(4));
      if (slot == null) {
        throw new ProtocolException("a frame of no step");
      }
      if (slot.receive(TYPES[type], header.getChar(2), payload, length)) {
        slots.remove(slot.id());
      }
    }
  }

  /** Ends every slot, now and in future, with no word from the server. */
  public void close(boolean dropsOutput) {
    closed = true;
    ready.complete(false);
    slots.values().forEach(slot -> slot.abort(dropsOutput));
    slots.clear();
  }

  static ByteBuffer buffer(int size) {
    return ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
  }
}
