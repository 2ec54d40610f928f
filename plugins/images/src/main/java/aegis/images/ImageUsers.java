package aegis.images;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.images.format.Digests;
import aegis.images.format.ImageException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Marks who uses an image. A process holds a lock on a file of its own, which ends with it. A
 * workspace has a link to a folder inside its own, which counts while that exists.
 */
final class ImageUsers {
  static final String FOLDER = "users";

  /**
   * Closing any descriptor of a file drops this process's lock, so it never opens its own again.
   */
  private static final String OWN_PREFIX =
      ProcessHandle.current().pid()
          + "-"
          + ProcessHandle.current().info().startInstant().map(Instant::toEpochMilli).orElse(0L)
          + "-";

  /** One locked file serves all who hold an image, so that a grant costs no descriptor. */
  private record Mark(Path file, FileChannel channel, Set<Object> holders) {
    void remove() {
      try (channel) {
        Files.deleteIfExists(file);
      } catch (IOException staysUnlocked) {
        // A file that nobody has locked is no mark.
      }
    }
  }

  private final Map<Path, Mark> marks = new HashMap<>();

  synchronized Runnable hold(Path image) throws IOException {
    Mark mark = marks.get(image);
    if (mark == null) {
      mark = mark(image);
      marks.put(image, mark);
    }
    Object holder = new Object();
    mark.holders().add(holder);
    return () -> release(image, holder);
  }

  private static Mark mark(Path image) throws ImageException {
    Path file =
        image
            .resolve(FOLDER)
            .resolve(OWN_PREFIX + Long.toHexString(ThreadLocalRandom.current().nextLong()));
    Mark mark = null;
    try {
      mark =
          new Mark(
              file,
              FileChannel.open(file, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE),
              new HashSet<>());
      mark.channel().lock();
      // A removal that did not see the lock has moved the image away by now.
      Files.size(file);
      return mark;
    } catch (IOException e) {
      if (mark != null) {
        mark.remove();
      }
      throw cannotMark(e);
    }
  }

  private static ImageException cannotMark(IOException cause) {
    return new ImageException(
        cause instanceof NoSuchFileException
            ? "the image has been removed. Fetch it again with aegis image pull"
            : "the image cannot be marked as in use (" + cause + "). Make room in the state folder",
        cause);
  }

  private synchronized void release(Path image, Object holder) {
    Mark mark = marks.get(image);
    if (mark != null && mark.holders().remove(holder) && mark.holders().isEmpty()) {
      marks.remove(image);
      mark.remove();
    }
  }

  synchronized void releaseAll() {
    marks.values().forEach(Mark::remove);
    marks.clear();
  }

  static void keepFor(Path image, Path owner) throws IOException {
    Path link =
        image.resolve(FOLDER).resolve(Digests.hex(Digests.of(owner.toString().getBytes(UTF_8))));
    try {
      if (!Files.isSymbolicLink(link)) {
        Files.createSymbolicLink(link, owner);
      }
    } catch (IOException e) {
      throw cannotMark(e);
    }
  }

  /** Returns one user of the image in a folder, described for the operator, if it has any. */
  static Optional<String> anyOf(Path image) throws IOException {
    if (!Files.isDirectory(image.resolve(FOLDER))) {
      return Optional.empty();
    }
    try (DirectoryStream<Path> marks = Files.newDirectoryStream(image.resolve(FOLDER))) {
      for (Path mark : marks) {
        String name = String.valueOf(mark.getFileName());
        if (Files.isSymbolicLink(mark)) {
          if (Files.exists(mark)) {
            return Optional.of(
                "the workspace that has "
                    + Files.readSymbolicLink(mark)
                    + ". Remove that workspace first");
          }
        } else if (name.startsWith(OWN_PREFIX) || isLocked(mark)) {
          return Optional.of(
              "process "
                  + name.split("-", 2)[0]
                  + ". End that, or take the tool out of its config");
        }
      }
    }
    return Optional.empty();
  }

  private static boolean isLocked(Path mark) throws IOException {
    try (FileChannel channel = FileChannel.open(mark, StandardOpenOption.WRITE)) {
      return channel.tryLock() == null;
    } catch (NoSuchFileException released) {
      return false;
    }
  }
}
