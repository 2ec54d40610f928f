package aegis.rung.sel4.calls;

import aegis.rung.sel4.files.ErrnoException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Implements ppoll and sleep. Standard input is the only file that is not always ready. */
final class PollCalls {
  private static final int POLLFD = 8;
  private static final int POLLIN = 1;
  private static final int POLLOUT = 4;
  private static final int POLLNVAL = 0x20;

  private PollCalls() {}

  static SyscallReply ppoll(SyscallRequest request, DescriptorTable descriptors)
      throws IOException {
    ByteBuffer table = ByteBuffer.wrap(request.first()).order(ByteOrder.LITTLE_ENDIAN);
    ErrnoException.require(
        table.limit() % POLLFD == 0 && table.limit() <= DescriptorTable.MAX_DESCRIPTORS * POLLFD,
        ErrnoException.EINVAL);
    long[] timeout = request.secondAsLongs(2);
    long millis = Long.MAX_VALUE;
    if (timeout.length > 0) {
      ErrnoException.require(
          timeout[0] >= 0 && timeout[1] >= 0 && timeout[1] < 1_000_000_000, ErrnoException.EINVAL);
      millis = Math.min(timeout[0], Integer.MAX_VALUE) * 1000 + (timeout[1] + 999_999) / 1_000_000;
    }
    List<OpenFile> awaited = new ArrayList<>();
    int ready = fillEvents(table, descriptors, awaited);
    if (ready == 0 && awaited.isEmpty()) {
      sleep(TimeUnit.MILLISECONDS.toNanos(millis));
    } else if (ready == 0 && awaited.get(0).isReady(millis)) {
      ready = fillEvents(table, descriptors, awaited);
    }
    return new SyscallReply(ready, request.first());
  }

  /**
   * Sets each entry's {@code revents}, adds the files that are not ready to {@code awaited}, and
   * returns the number of entries with events.
   */
  private static int fillEvents(
      ByteBuffer table, DescriptorTable descriptors, List<OpenFile> awaited) throws IOException {
    int ready = 0;
    for (int at = 0; at < table.limit(); at += POLLFD) {
      int descriptor = table.getInt(at);
      int events = descriptor < 0 ? 0 : POLLNVAL;
      if (descriptors.isOpen(descriptor)) {
        OpenFile file = descriptors.get(descriptor);
        events =
            table.getShort(at + 4) & ((file.reads() ? POLLIN : 0) | (file.writes() ? POLLOUT : 0));
        if ((events & POLLIN) != 0 && !file.isReady(0)) {
          events &= ~POLLIN;
          awaited.add(file);
        }
      }
      table.putShort(at + 6, (short) events);
      ready += events == 0 ? 0 : 1;
    }
    return ready;
  }

  static void sleep(long nanos) throws InterruptedIOException {
    try {
      TimeUnit.NANOSECONDS.sleep(nanos);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
  }
}
