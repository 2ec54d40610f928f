package aegis.vm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import aegis.api.Limits;
import aegis.init.GuardProcess;
import aegis.init.SandboxResources;
import aegis.spi.FileGrant;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A tool that is root in its guest can send the file server anything. Here the test acts as that
 * guest, against the real server in its real jail.
 */
class HostileGuestTest {
  private static final int LOOKUP = 1;
  private static final int READLINK = 5;
  private static final int SYMLINK = 6;
  private static final int UNLINK = 10;
  private static final int LINK = 13;
  private static final int OPEN = 14;
  private static final int CREATE = 35;
  private static final int O_WRONLY = 1;
  private static final long ROOT = 1;
  private static final long ENOENT = -2;
  private static final long EXDEV = -18;
  private static final long EINVAL = -22;
  private static final long EROFS = -30;

  private final SandboxResources sandboxResources = new SandboxResources();
  private final List<Long> invalidated = new ArrayList<>();
  @TempDir Path host;
  @TempDir Path cache;
  private SocketStreams server;
  private long readable;
  private long writable;
  private ByteBuffer reply;

  @BeforeEach
  void serveTwoGrants() throws Exception {
    for (String name : List.of("read", "write", "secret")) {
      Files.writeString(Files.createDirectory(host.resolve(name)).resolve("file"), name);
    }
    SandboxSpec spec =
        SandboxSpec.builder()
            .files(
                List.of(
                    FileGrant.read(host + "/read", true), FileGrant.write(host + "/write", true)))
            .build();
    TestRungContext context = new TestRungContext(cache);
    VmResources resources =
        new VmResources(GuestSize.of(Limits.unset()), Limits.unset(), context, sandboxResources);
    GuardProcess guard = FileServer.start(spec, resources, context);
    try {
      server = resources.connect(VmResources.FILES, guard);
      readable = walk(host + "/read");
    } catch (IOException | BufferUnderflowException e) {
      guard.awaitDeath();
      assumeTrue(System.getenv("AEGIS_REQUIRE_LIVE") != null, "no jail here: " + guard.complaint());
      throw e;
    }
    writable = walk(host + "/write");
  }

  @AfterEach
  void endTheServer() throws IOException {
    sandboxResources.close();
  }

  /** Returns a negated errno, or else the first number of the reply, such as a node. */
  private long send(int operation, long node, List<Long> fixed, String... names)
      throws IOException {
    ByteBuffer request = ByteBuffer.allocate(8192).order(ByteOrder.LITTLE_ENDIAN);
    request.putInt(4, operation).putLong(8, 1).putLong(16, node).position(40);
    fixed.forEach(request::putLong);
    Arrays.stream(names).forEach(name -> request.put((name + "\0").getBytes(UTF_8)));
    server.out().write(request.putInt(0, request.position()).array(), 0, request.position());
    while (true) {
      ByteBuffer head = read(16);
      reply = read(head.getInt() - 16);
      if (head.getLong(8) != 0) {
        return reply.limit() >= Long.BYTES ? reply.getLong(0) : head.getInt();
      }
      invalidated.add(reply.getLong());
    }
  }

  private ByteBuffer read(int length) throws IOException {
    return ByteBuffer.wrap(server.in().readNBytes(length)).order(ByteOrder.LITTLE_ENDIAN);
  }

  private long lookUp(long folder, String name) throws IOException {
    long node = send(LOOKUP, folder, List.of(), name);
    return node == 0 ? ENOENT : node;
  }

  private long walk(String path) throws IOException {
    long node = ROOT;
    for (Path name : Path.of(path)) {
      node = node < 0 ? node : lookUp(node, name.toString());
    }
    return node;
  }

  private long create(long folder, String name, long mode) throws IOException {
    return send(CREATE, folder, List.of(mode << 32 | O_WRONLY, 0L), name);
  }

  @Test
  void whatIsNotGrantedIsNotThere() throws IOException {
    assertThat(walk(host + "/read/file")).isPositive();
    assertThat(walk(host + "/secret/file")).isEqualTo(ENOENT);
    assertThat(lookUp(readable, "..")).isEqualTo(EINVAL);
    assertThat(lookUp(readable, "../secret")).isEqualTo(EINVAL);
  }

  @Test
  void aLinkUsedAsAFolderLeadsNoFurtherThanTheGrants() throws IOException {
    assertThat(lookUp(send(SYMLINK, writable, List.of(), "in", host + "/read"), "file"))
        .isPositive();
    assertThat(lookUp(send(SYMLINK, writable, List.of(), "out", host + "/secret"), "file"))
        .isEqualTo(ENOENT);
  }

  @Test
  void aReadGrantTakesNoChange() throws IOException {
    List<Long> writing = List.of((long) O_WRONLY);
    assertThat(send(OPEN, lookUp(writable, "file"), writing)).isNotNegative();
    assertThat(send(OPEN, lookUp(readable, "file"), writing)).isEqualTo(EROFS);
    assertThat(create(writable, "new", 0644)).isPositive();
    assertThat(create(readable, "new", 0644)).isEqualTo(EROFS);
    assertThat(send(LINK, writable, List.of(lookUp(writable, "file")), "twin")).isPositive();
    assertThat(send(LINK, writable, List.of(lookUp(readable, "file")), "way-in")).isEqualTo(EXDEV);
    assertThat(send(UNLINK, writable, List.of(), "file")).isZero();
    assertThat(send(UNLINK, readable, List.of(), "file")).isEqualTo(EROFS);
    assertThat(host.resolve("read/file")).hasContent("read");
  }

  /** Returns for how many nanoseconds the last lookup lets the guest keep the attributes. */
  private long attributesValid() {
    return reply.getLong(24) * 1_000_000_000 + reply.getInt(36);
  }

  @Test
  void aGuestKeepsNoAttributesOfAGrantedFileThatIsOpen() throws IOException {
    long file = lookUp(readable, "file");
    assertThat(attributesValid()).isOne();
    assertThat(invalidated).isEmpty();
    assertThat(send(OPEN, file, List.of(0L))).isNotNegative();
    assertThat(invalidated).containsExactly(file);
    assertThat(lookUp(readable, "file")).isEqualTo(file);
    assertThat(attributesValid()).isZero();
  }

  /** The guest caches a node's target for as long as it knows the node. */
  @Test
  void aLinkIsAnotherNodeOnceItHasAnotherTarget() throws IOException {
    Path link = Files.createSymbolicLink(host.resolve("read/link"), Path.of("one"));
    long node = lookUp(readable, "link");
    send(READLINK, node, List.of());
    assertThat(lookUp(readable, "link")).isEqualTo(node);
    Files.delete(link);
    Files.createSymbolicLink(link, Path.of("two"));
    assertThat(lookUp(readable, "link")).isPositive().isNotEqualTo(node);
  }

  @Test
  void noSetUidFileIsLeft() throws IOException {
    assertThat(create(writable, "plain", 0755)).isPositive();
    assertThat(create(writable, "powerful", 04755)).isNegative();
    assertThat(host.resolve("write/powerful")).doesNotExist();
  }
}
