package aegis.host.program;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Reads a program's ELF header or #! line, to explain beforehand why it would not start. An
 * unreadable file gives no result.
 */
public final class ProgramHeader {
  /** The kernel reads no more of a #! line (BINPRM_BUF_SIZE). */
  private static final int BINPRM_BUF_SIZE = 256;

  private static final int ELF_MAGIC = 0x7F454C46;
  private static final int ELFCLASS64 = 2;
  private static final int ELFDATA2LSB = 1;
  private static final int PT_INTERP = 3;

  /** By e_machine. */
  private static final Map<Integer, String> MACHINES =
      Map.of(
          3, "i386", 21, "ppc64le", 22, "s390x", 40, "arm", 62, "x86_64", 183, "aarch64", 243,
          "riscv64");

  private ProgramHeader() {}

  /** Returns the kind of machine that an ELF file is built for. */
  private static Optional<String> machine(Path program) {
    try (FileChannel file = FileChannel.open(program)) {
      ByteBuffer header = read(file, 0, 20);
      if (header.getInt(0) != ELF_MAGIC) {
        return Optional.empty();
      }
      int number = header.order(orderOf(header)).getChar(18);
      return Optional.of(MACHINES.getOrDefault(number, "ELF machine " + number));
    } catch (IOException unreadable) {
      return Optional.empty();
    }
  }

  /** Tells whether a file is an ELF file, for whatever machine. */
  public static boolean isNative(Path program) {
    return Files.isRegularFile(program) && machine(program).isPresent();
  }

  private static ByteOrder orderOf(ByteBuffer header) {
    return header.get(5) == ELFDATA2LSB ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN;
  }

  /** Returns what follows the {@code #!} of a script. */
  public static Optional<String> shebang(Path program) {
    try (InputStream in = Files.newInputStream(program)) {
      String line = new String(in.readNBytes(BINPRM_BUF_SIZE), UTF_8).split("\n", 2)[0];
      return line.startsWith("#!") ? Optional.of(line.substring(2)) : Optional.empty();
    } catch (IOException executeOnly) {
      return Optional.empty();
    }
  }

  /**
   * Returns what keeps a program from running on a kind of machine, each to follow "which is".
   *
   * @param mustBeStatic whether that machine has no libraries or interpreters
   */
  public static List<String> mismatches(Path program, String machine, boolean mustBeStatic) {
    List<String> found = new ArrayList<>();
    if (mustBeStatic && (shebang(program).isPresent() || namesLoader(program))) {
      found.add("not a statically linked program");
    }
    machine(program)
        .filter(built -> !built.equals(machine))
        .ifPresent(built -> found.add("built for " + built));
    return found;
  }

  private static boolean namesLoader(Path program) {
    try (FileChannel file = FileChannel.open(program)) {
      ByteBuffer header = read(file, 0, 64);
      if (header.getInt(0) != ELF_MAGIC) {
        return false;
      }
      boolean wide = header.get(4) == ELFCLASS64;
      header.order(orderOf(header));
      long table = wide ? header.getLong(32) : header.getInt(28);
      long entrySize = header.getChar(wide ? 54 : 42);
      int entries = header.getChar(wide ? 56 : 44);
      for (int i = 0; i < entries; i++) {
        if (read(file, table + i * entrySize, 4).order(header.order()).getInt(0) == PT_INTERP) {
          return true;
        }
      }
      return false;
    } catch (IOException | IllegalArgumentException unreadableOrMalformed) {
      return false;
    }
  }

  /** What lies past the file's end reads as zeros. */
  private static ByteBuffer read(FileChannel file, long position, int length) throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(length);
    file.read(bytes, position);
    return bytes;
  }
}
