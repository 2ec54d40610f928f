package aegis.init;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.ByteBuffer;
import java.util.Locale;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.Function;

/** Answers a DNS query (RFC 1035) from a table. It asks no other server, and knows only IPv4. */
final class NameService {
  private static final int HEADER_SIZE = 12;
  private static final int MAX_LABEL = 63;
  private static final int MAX_NAME = 253;
  private static final int TYPE_A = 1;
  private static final int CLASS_IN = 1;
  private static final int REPLY_OR_OPCODE = 0xF800;
  private static final int RECURSION_DESIRED = 0x0100;
  private static final int AUTHORITATIVE_REPLY = 0x8480;
  private static final int NO_SUCH_NAME = 3;
  private static final int POINTER_TO_QUESTION = 0xC000 | HEADER_SIZE;
  private static final int SECONDS_TO_LIVE = 60;
  private static final int ANSWER_SIZE = 16;

  private NameService() {}

  /** Returns the reply, or nothing if this is not one plain question. */
  static Optional<byte[]> answer(byte[] query, Function<String, Optional<Integer>> table) {
    ByteBuffer in = ByteBuffer.wrap(query);
    if (query.length < HEADER_SIZE
        || (in.getChar(2) & REPLY_OR_OPCODE) != 0
        || in.getChar(4) != 1) {
      return Optional.empty();
    }
    Optional<String> name = name(in.position(HEADER_SIZE));
    if (name.isEmpty() || in.remaining() < Integer.BYTES) {
      return Optional.empty();
    }
    boolean wantsAddress = in.getInt() == (TYPE_A << 16 | CLASS_IN);
    Optional<Integer> address = wantsAddress ? table.apply(name.get()) : Optional.empty();
    int flags = AUTHORITATIVE_REPLY | (in.getChar(2) & RECURSION_DESIRED);
    ByteBuffer out = ByteBuffer.allocate(in.position() + (address.isPresent() ? ANSWER_SIZE : 0));
    out.putChar(in.getChar(0));
    out.putChar((char) (wantsAddress && address.isEmpty() ? flags | NO_SUCH_NAME : flags));
    out.putChar((char) 1).putChar((char) (address.isPresent() ? 1 : 0)).putInt(0);
    out.put(query, HEADER_SIZE, in.position() - HEADER_SIZE);
    if (address.isPresent()) {
      out.putChar((char) POINTER_TO_QUESTION).putChar((char) TYPE_A).putChar((char) CLASS_IN);
      out.putInt(SECONDS_TO_LIVE).putChar((char) Integer.BYTES).putInt(address.get());
    }
    return Optional.of(out.array());
  }

  private static Optional<String> name(ByteBuffer in) {
    StringJoiner name = new StringJoiner(".");
    while (in.hasRemaining() && name.length() <= MAX_NAME) {
      int length = in.get() & 0xFF;
      if (length == 0) {
        return Optional.of(name.toString().toLowerCase(Locale.ROOT));
      }
      if (length > MAX_LABEL || length > in.remaining()) {
        break;
      }
      byte[] label = new byte[length];
      in.get(label);
      name.add(new String(label, US_ASCII));
    }
    return Optional.empty();
  }
}
