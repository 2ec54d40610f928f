package aegis.init;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.spi.AccessAttempt;
import aegis.spi.Endpoint;
import aegis.spi.SandboxListener;
import aegis.spi.SandboxSpec;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/** Passes the FULL and ATTEMPT frames of one sandbox to the host's listener. */
final class EventDecoder {
  private static final AccessAttempt.Kind[] KINDS = AccessAttempt.Kind.values();

  private final SandboxSpec spec;
  private final LoopbackAddresses addresses;
  private volatile SandboxListener listener = new SandboxListener() {};

  EventDecoder(SandboxSpec spec, LoopbackAddresses addresses) {
    this.spec = spec;
    this.addresses = addresses;
  }

  void useListener(SandboxListener hostListener) {
    listener = hostListener;
  }

  void receive(Frame frame) throws ProtocolException {
    if (frame.type() == FrameType.FULL) {
      RootLayout layout = new RootLayout(spec);
      List<String> folders = layout.scratch();
      require(frame.stream() < layout.privateFolders().size(), frame);
      // A volume has no size of its own.
      if (frame.stream() < folders.size()) {
        listener.folderFull(folders.get(frame.stream()), layout.scratchSize());
      }
      return;
    }
    require(spec.reportsAccess() && frame.stream() < KINDS.length, frame);
    AccessAttempt.Kind kind = KINDS[frame.stream()];
    byte[] payload = frame.payload();
    if (kind != AccessAttempt.Kind.CONNECT) {
      require(payload[0] == '/', frame);
      listener.attempted(AccessAttempt.of(kind, new String(payload, UTF_8)));
      return;
    }
    require(payload.length == InitProtocol.ADDRESS_SIZE + Character.BYTES, frame);
    int port = ByteBuffer.wrap(payload).getChar(InitProtocol.ADDRESS_SIZE);
    if (port > 0) {
      String host = addresses.hostFor(Arrays.copyOf(payload, InitProtocol.ADDRESS_SIZE), port);
      listener.attempted(AccessAttempt.of(kind, Endpoint.of(host, port).toString()));
    }
  }

  private static void require(boolean isWellFormed, Frame frame) throws ProtocolException {
    if (!isWellFormed) {
      throw new ProtocolException("a malformed " + frame.type() + " frame");
    }
  }
}
