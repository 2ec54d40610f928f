package aegis.rung.sel4.calls;

import static aegis.rung.sel4.files.ErrnoException.EAGAIN;
import static aegis.rung.sel4.files.ErrnoException.EBADF;
import static aegis.rung.sel4.files.ErrnoException.EINVAL;
import static aegis.rung.sel4.files.ErrnoException.ENOLCK;
import static aegis.rung.sel4.files.ErrnoException.EOVERFLOW;
import static org.assertj.core.api.Assertions.assertThat;

import aegis.spi.FileGrant;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LockCallsTest {
  private static final int DUP = 23;
  private static final int FCNTL = 25;
  private static final int FLOCK = 32;
  private static final int CLOSE = 57;
  private static final int O_RDWR = 2;
  private static final int F_SETLK = 6;
  private static final int F_OFD_GETLK = 36;
  private static final int F_OFD_SETLK = 37;
  private static final int F_RDLCK = 0;
  private static final int F_WRLCK = 1;
  private static final int F_UNLCK = 2;
  private static final int TRY_SHARED = 5;
  private static final int TRY_EXCLUSIVE = 6;

  private SyscallClient tool;
  private long one;
  private long other;

  @BeforeEach
  void openAFileInAWriteGrantTwice(@TempDir Path folder) throws IOException {
    Path work = TestFolders.sample(folder.toRealPath().resolve("work"));
    tool = new SyscallClient(work, folder, FileGrant.write(work.toString(), true));
    one = tool.open("a", O_RDWR);
    other = tool.open("a", O_RDWR);
  }

  @AfterEach
  void close() throws IOException {
    tool.close();
  }

  private long fcntl(long file, int command, int type, long start, long length) throws IOException {
    byte[] struct =
        SyscallReply.struct(32)
            .putShort(0, (short) type)
            .putLong(8, start)
            .putLong(16, length)
            .array();
    return tool.call(FCNTL, 32, new long[] {file, command, 1, 0, 0, 0}, struct, new byte[0]);
  }

  /**
   * Returns the type, start and length of the lock that keeps "other" from writing from here on.
   */
  private List<Long> conflictFrom(long start) throws IOException {
    assertThat(fcntl(other, F_OFD_GETLK, F_WRLCK, start, 0)).isZero();
    ByteBuffer struct = ByteBuffer.wrap(tool.received()).order(ByteOrder.LITTLE_ENDIAN);
    return List.of((long) struct.getShort(0), struct.getLong(8), struct.getLong(16));
  }

  @Test
  void aFlockExcludesAnotherOpenFileUntilItsLastDescriptorIsClosed() throws IOException {
    assertThat(tool.call(FLOCK, one, TRY_EXCLUSIVE)).isZero();
    assertThat(tool.call(FLOCK, tool.open("b/a", O_RDWR), TRY_EXCLUSIVE)).isZero();
    assertThat(fcntl(other, F_OFD_SETLK, F_WRLCK, 0, 0)).isZero();
    long copy = tool.call(DUP, one);
    tool.call(CLOSE, one);
    assertThat(tool.call(FLOCK, other, TRY_SHARED)).isEqualTo(-EAGAIN);
    tool.call(CLOSE, copy);
    assertThat(tool.call(FLOCK, other, TRY_SHARED)).isZero();
  }

  @Test
  void closingAnyDescriptorOfAFileFreesTheLocksOfTheProcess() throws IOException {
    assertThat(fcntl(one, F_SETLK, F_WRLCK, 0, 0)).isZero();
    assertThat(fcntl(other, F_SETLK, F_WRLCK, 0, 0)).isZero();
    assertThat(fcntl(other, F_OFD_SETLK, F_RDLCK, 5, 1)).isEqualTo(-EAGAIN);
    tool.call(CLOSE, tool.open("a", O_RDWR));
    assertThat(fcntl(other, F_OFD_SETLK, F_RDLCK, 5, 1)).isZero();
  }

  @Test
  void rangesAreJoinedAndSplit() throws IOException {
    fcntl(one, F_SETLK, F_WRLCK, 10, 10);
    fcntl(one, F_SETLK, F_WRLCK, 30, -10);
    assertThat(conflictFrom(0)).containsExactly((long) F_WRLCK, 10L, 20L);
    fcntl(one, F_SETLK, F_UNLCK, 12, 3);
    assertThat(conflictFrom(0)).containsExactly((long) F_WRLCK, 10L, 2L);
    assertThat(conflictFrom(12)).containsExactly((long) F_WRLCK, 15L, 15L);
    assertThat(conflictFrom(30)).startsWith((long) F_UNLCK);
  }

  @Test
  void aBadRequestGetsTheErrorThatLinuxGives() throws IOException {
    assertThat(fcntl(one, F_SETLK, 9, 0, 0)).isEqualTo(-EINVAL);
    assertThat(fcntl(one, F_SETLK, F_WRLCK, -1, 0)).isEqualTo(-EINVAL);
    assertThat(fcntl(one, F_SETLK, F_WRLCK, 1, Long.MIN_VALUE)).isEqualTo(-EINVAL);
    assertThat(fcntl(one, F_SETLK, F_WRLCK, 2, Long.MAX_VALUE)).isEqualTo(-EOVERFLOW);
    assertThat(fcntl(tool.open("a", OpenFile.O_RDONLY), F_SETLK, F_WRLCK, 0, 0)).isEqualTo(-EBADF);
    assertThat(tool.call(FCNTL, one, F_SETLK, "short")).isEqualTo(-EINVAL);
    assertThat(tool.call(FLOCK, one, 3)).isEqualTo(-EINVAL);
    assertThat(tool.call(FLOCK, 99, TRY_SHARED)).isEqualTo(-EBADF);
  }

  @Test
  void theNumberOfRangesIsBounded() throws IOException {
    for (long i = 0; i < LockTable.MAX_RANGES; i++) {
      assertThat(fcntl(one, F_SETLK, F_WRLCK, 2 * i, 1)).isZero();
    }
    assertThat(fcntl(one, F_SETLK, F_WRLCK, 1 << 20, 1)).isEqualTo(-ENOLCK);
    assertThat(fcntl(one, F_SETLK, F_WRLCK, 0, 0)).isZero();
  }
}
