package aegis.host.call;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;

/** Where one of a tool's output streams goes. */
abstract class OutputSink extends OutputStream {
  /** The tool is dead, so the little that is still on its way should not wait for a reader. */
  void drain() {}

  /** Nothing more will come. Unless {@code keep}, what is still unread is dropped. */
  void finish(boolean keep) {}

  /** Tells whether this sink has set aside the memory for so many bytes, and so will not wait. */
  boolean hasRoom(int bytes) {
    return false;
  }

  /** Returns what belongs in the outcome. */
  byte[] collected() {
    return new byte[0];
  }

  @Override
  public void write(int b) throws IOException {
    write(new byte[] {(byte) b}, 0, 1);
  }

  @Override
  public abstract void write(byte[] bytes, int offset, int length) throws IOException;

  /** Returns a sink that keeps everything for the outcome. */
  static OutputSink collecting() {
    return new OutputSink() {
      private ByteArrayOutputStream all = new ByteArrayOutputStream();
      private boolean finished;

      @Override
      public synchronized void write(byte[] bytes, int offset, int length) throws IOException {
        if (finished) {
          throw new IOException("the call is over");
        }
        all.write(bytes, offset, length);
      }

      @Override
      synchronized void finish(boolean keep) {
        finished = true;
        all = keep ? all : new ByteArrayOutputStream(0);
      }

      @Override
      synchronized byte[] collected() {
        return all.toByteArray();
      }
    };
  }
}
