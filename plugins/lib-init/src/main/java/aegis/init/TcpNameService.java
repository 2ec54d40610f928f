package aegis.init;

import aegis.spi.Connection;
import aegis.spi.Network;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.Optional;
import java.util.function.Function;

/** The sandbox's name server over TCP (RFC 7766), for a tool that cannot use UDP. */
final class TcpNameService implements Network {
  static final String ADDRESS = "127.0.0.53";
  static final int PORT = 53;

  /** A client that asks more than this without reading has its connection closed. */
  private static final int MAX_UNREAD_REPLIES = 64;

  private final Function<String, Optional<Integer>> table;

  TcpNameService(Function<String, Optional<Integer>> table) {
    this.table = table;
  }

  static boolean isAt(String host, int port) {
    return port == PORT && host.equals(ADDRESS);
  }

  @Override
  public boolean resolves(String name) {
    return table.apply(name).isPresent();
  }

  @Override
  public Connection connect(String host, int port) {
    return new Client();
  }

  /** One connection. Each message on it has its length, in two bytes, before it. */
  private final class Client implements Connection {
    private final ByteBuffer query =
        ByteBuffer.allocate(Character.BYTES + InitProtocol.MAX_DATAGRAM);
    private final Deque<ByteBuffer> replies = new ArrayDeque<>();
    private boolean ended;

    private synchronized void take(byte next) throws IOException {
      if (ended || !query.hasRemaining() || replies.size() == MAX_UNREAD_REPLIES) {
        close();
        throw new IOException("the name server has closed the connection");
      }
      query.put(next);
      if (query.position() == Character.BYTES + query.getChar(0)) {
        NameService.answer(
                Arrays.copyOfRange(query.array(), Character.BYTES, query.position()), table)
            .ifPresentOrElse(this::queue, this::close);
        query.clear();
      }
    }

    private synchronized void queue(byte[] reply) {
      replies.add(
          ByteBuffer.allocate(Character.BYTES + reply.length)
              .putChar((char) reply.length)
              .put(reply)
              .flip());
      notifyAll();
    }

    private synchronized int give(byte[] bytes, int offset, int length) throws IOException {
      try {
        while (replies.isEmpty() && !ended) {
          wait();
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new InterruptedIOException();
      }
      ByteBuffer reply = replies.peek();
      if (reply == null) {
        return -1;
      }
      int count = Math.min(length, reply.remaining());
      if (!reply.get(bytes, offset, count).hasRemaining()) {
        replies.remove();
      }
      return count;
    }

    @Override
    public InputStream input() {
      return new InputStream() {
        @Override
        public int read() throws IOException {
          byte[] one = new byte[1];
          return give(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
        }

        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
          return give(bytes, offset, length);
        }
      };
    }

    @Override
    public OutputStream output() {
      return new OutputStream() {
        @Override
        public void write(int next) throws IOException {
          take((byte) next);
        }

        @Override
        public void close() {
          Client.this.close();
        }
      };
    }

    @Override
    public synchronized void close() {
      ended = true;
      notifyAll();
    }
  }
}
