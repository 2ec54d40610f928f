package aegis.rung.sel4.calls;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.api.Limits;
import aegis.rung.sel4.files.FileTree;
import aegis.spi.FileGrant;
import aegis.spi.RungException;
import aegis.spi.SandboxSpec;
import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Sends system call requests as the supervisor does. */
final class SyscallClient implements Closeable {
  static final int AT_FDCWD = -100;
  static final int REPLACE = OpenFile.O_WRONLY | OpenFile.O_CREAT | OpenFile.O_TRUNC;
  static final int APPEND = OpenFile.O_WRONLY | OpenFile.O_CREAT | OpenFile.O_APPEND;
  static final int MAX_REPLY_BYTES = 1 << 16;

  final StandardStreams streams = new StandardStreams();
  private final FileTree tree;
  private final SystemCalls calls;
  private byte[] received = new byte[0];

  SyscallClient(Path directory, Path cache, FileGrant... grants) throws IOException {
    SandboxSpec spec =
        SandboxSpec.builder()
            .workingDirectory(directory.toString())
            .files(List.of(grants))
            .limits(Limits.unset().withMemory(16 << 20), Limits.unset())
            .build();
    tree = FileTree.of(spec, cache);
    calls = new SystemCalls(tree, spec.workingDirectory(), streams);
  }

  /** Makes a call. A number is passed as an argument, and a string as the next input buffer. */
  long call(int number, Object... arguments) throws IOException {
    List<byte[]> buffers = new ArrayList<>();
    long[] values = new long[6];
    for (int i = 0; i < arguments.length; i++) {
      if (arguments[i] instanceof String text) {
        buffers.add(text.getBytes(UTF_8));
      }
      values[i] = arguments[i] instanceof Number word ? word.longValue() : 1;
    }
    buffers.addAll(List.of(new byte[0], new byte[0]));
    return call(number, MAX_REPLY_BYTES, values, buffers.get(0), buffers.get(1));
  }

  long call(int number, int maxBytes, long[] values, byte[] first, byte[] second)
      throws IOException {
    byte[] request = new byte[SyscallRequest.HEADER + first.length + second.length];
    ByteBuffer out = ByteBuffer.wrap(request).order(ByteOrder.LITTLE_ENDIAN);
    out.putInt(number).putInt(maxBytes).putInt(first.length).putInt(second.length);
    Arrays.stream(values).forEach(out::putLong);
    out.put(first).put(second);
    byte[] reply = calls.answer(SyscallRequest.read(new ByteArrayInputStream(request))).encoded();
    received = Arrays.copyOfRange(reply, 2 * Long.BYTES, reply.length);
    return ByteBuffer.wrap(reply).order(ByteOrder.LITTLE_ENDIAN).getLong();
  }

  byte[] received() {
    return received.clone();
  }

  long open(String path, int flags) throws IOException {
    return call(56, AT_FDCWD, path, flags, 0644);
  }

  /** Returns the number of bytes, or an error. */
  long write(String path, int flags, String text) throws IOException {
    long file = open(path, flags);
    if (file < 0) {
      return file;
    }
    long result = call(64, file, text);
    call(57, file);
    return result;
  }

  /** Returns the text, or the error's number. */
  String read(String path) throws IOException {
    long file = open(path, OpenFile.O_RDONLY);
    long result = file < 0 ? file : call(63, file);
    String text = result < 0 ? error((int) -result) : new String(received, UTF_8);
    call(57, file);
    return text;
  }

  static String error(int number) {
    return "error " + number;
  }

  long mkdir(String path) throws IOException {
    return call(34, AT_FDCWD, path, 0755);
  }

  long unlink(String path) throws IOException {
    return call(35, AT_FDCWD, path, 0);
  }

  long rmdir(String path) throws IOException {
    return call(35, AT_FDCWD, path, 0x200);
  }

  long symlink(String target, String path) throws IOException {
    return call(36, target, AT_FDCWD, path);
  }

  long rename(String from, String to) throws IOException {
    return call(38, AT_FDCWD, from, AT_FDCWD, to);
  }

  void commit() throws RungException {
    tree.commit();
  }

  @Override
  public void close() throws IOException {
    try (tree;
        streams) {
      calls.close();
    }
  }
}
