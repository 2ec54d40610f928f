package aegis.rung.sel4.calls;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.linux.ScratchFolder;
import aegis.spi.FileGrant;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Tag;
import net.jqwik.api.constraints.IntRange;

/** The host trusts the supervisor no more than the tool. */
class HostileRequestsTest {
  private static final long[] ARGUMENTS = {
    SyscallClient.AT_FDCWD,
    SyscallClient.AT_FDCWD,
    SyscallClient.AT_FDCWD,
    0,
    0,
    0,
    1,
    2,
    3,
    3,
    4,
    0102,
    0102,
    01001,
    0x200,
    0x1000,
    0777,
    -1,
    1L << 31,
    Long.MAX_VALUE,
    Long.MIN_VALUE
  };
  private static final List<String> NAMES =
      List.of("", ".", "..", "a", "a", "b", "c", "work", "kept", "secret", "out", "tmp", "\0", "ÿ");

  /**
   * Every call that the host serves, except those that can block, and some that it does not serve.
   */
  private static final int[] CALLS = {
    17, 23, 24, 25, 29, 34, 35, 36, 38, 45, 46, 48, 49, 50, 52, 53, 54, 55, 56, 56, 56, 57, 61, 62,
    63, 63, 64, 64, 67, 68, 78, 79, 80, 82, 88, 166, 276, 278, 0, -1
  };

  @Property(seed = "1", tries = 150)
  @Tag("slow")
  void anyRequestsGetAnswersAndReachNothingBeyondTheGrants(@ForAll long seed) throws Exception {
    try (ScratchFolder scratch = ScratchFolder.in(Path.of("target").toRealPath())) {
      Path work = TestFolders.sample(scratch.path().resolve("work"));
      Path kept = TestFolders.sample(work.resolve("kept"));
      Path secret = TestFolders.sample(scratch.path().resolve("secret"));
      Files.writeString(secret.resolve("a"), "the canary");
      Files.createSymbolicLink(work.resolve("out"), secret);
      List<Map<String, String>> before =
          List.of(TestFolders.contents(kept), TestFolders.contents(secret));
      try (SyscallClient tool =
          new SyscallClient(
              work,
              scratch.path(),
              FileGrant.write(work.toString(), true),
              FileGrant.read(kept.toString(), true))) {
        tool.streams.stdin().close();
        Random random = new Random(seed);
        for (int i = 0; i < 1000; i++) {
          callAtRandom(tool, random);
        }
        tool.commit();
      }
      // The tool may have removed its grant's permissions, which would stop anyone but root.
      Files.setPosixFilePermissions(work, PosixFilePermissions.fromString("rwx------"));
      assertThat(List.of(TestFolders.contents(kept), TestFolders.contents(secret)))
          .isEqualTo(before);
    }
  }

  private static void callAtRandom(SyscallClient tool, Random random) throws IOException {
    int maxBytes = random.nextInt(300);
    long[] values = random.ints(6, 0, ARGUMENTS.length).mapToLong(i -> ARGUMENTS[i]).toArray();
    long result =
        tool.call(
            CALLS[random.nextInt(CALLS.length)], maxBytes, values, path(random), path(random));
    assertThat(result).isGreaterThan(-4096);
    assertThat(new String(tool.received(), ISO_8859_1))
        .hasSizeLessThanOrEqualTo(maxBytes)
        .doesNotContain("the canary");
  }

  private static byte[] path(Random random) {
    List<String> names =
        random.ints(1 + random.nextInt(3), 0, NAMES.size()).mapToObj(NAMES::get).toList();
    return String.join("/", names).getBytes(ISO_8859_1);
  }

  @Property(seed = "1")
  void aLengthOutOfBoundsIsRefusedBeforeAnythingIsAllocated(
      @ForAll @IntRange(min = 1, max = 3) int field,
      @ForAll @IntRange(min = SyscallRequest.MAX_TRANSFER + 1) int length,
      @ForAll boolean negative) {
    byte[] header =
        SyscallReply.struct(SyscallRequest.HEADER)
            .putInt(4 * field, negative ? -length : length)
            .array();
    assertThatThrownBy(() -> SyscallRequest.read(new ByteArrayInputStream(header)))
        .isInstanceOf(ProtocolException.class);
  }

  @Property(seed = "1")
  void aRequestThatIsCutOffIsNeverServed(
      @ForAll @IntRange(max = SyscallRequest.HEADER + 9) int size) {
    byte[] whole =
        SyscallReply.struct(SyscallRequest.HEADER + 10).putInt(8, 5).putInt(12, 5).array();
    assertThatThrownBy(
            () -> SyscallRequest.read(new ByteArrayInputStream(Arrays.copyOf(whole, size))))
        .isInstanceOf(EOFException.class);
  }
}
