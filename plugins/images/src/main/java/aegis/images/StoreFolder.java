package aegis.images;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import aegis.images.format.Digests;
import aegis.images.format.ImageException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import java.util.stream.Stream;

/**
 * The layout of a store. A layer or an image is built in {@link #scratch}, and appears by one
 * rename, so a reader needs no lock and never sees half of one.
 */
record StoreFolder(Path path) {
  private static final String VERSION = "1";

  /** Throws if the store has a format that this release does not know. */
  static StoreFolder open(Path path) throws IOException {
    Path file = path.resolve("version");
    String version = Files.exists(file) ? Files.readString(file, ISO_8859_1).strip() : VERSION;
    if (!version.equals(VERSION)) {
      throw new ImageException(
          "%s has the format %s, and this release reads only %s. Upgrade Aegis, or remove that folder"
              .formatted(path, ImageException.quote(version), VERSION));
    }
    return new StoreFolder(path);
  }

  /** Makes what is missing of an empty store. The caller has the lock. */
  void create() throws IOException {
    for (Path folder : List.of(images(), layers(), scratch())) {
      Files.createDirectories(folder);
    }
    if (!Files.exists(path.resolve("version"))) {
      Files.move(
          Files.writeString(scratch().resolve("version"), VERSION + "\n"), path.resolve("version"));
    }
  }

  Path images() {
    return path.resolve("images");
  }

  Path image(String digest) {
    return images().resolve(Digests.hex(digest));
  }

  Path layers() {
    return path.resolve("layers");
  }

  Path layer(String digest) {
    return layers().resolve(Digests.hex(digest));
  }

  Path scratch() {
    return path.resolve("scratch");
  }

  /** Returns the digests of the layers or images in a folder. */
  static List<String> digestsIn(Path folder) {
    return Stream.of(Objects.requireNonNullElse(folder.toFile().list(), new String[0]))
        .map(name -> Digests.PREFIX + name)
        .filter(Digests::isDigest)
        .sorted()
        .toList();
  }

  /** The store's records are properties files, which a call reads with no library to load. */
  static Properties read(Path file) throws IOException {
    Properties properties = new Properties();
    try (InputStream in = Files.newInputStream(file)) {
      properties.load(in);
    } catch (IllegalArgumentException e) {
      throw new ImageException(file + " is damaged. Remove the image store, and pull again", e);
    }
    return properties;
  }

  static Path write(Path file, Properties properties) throws IOException {
    try (FileChannel channel =
        FileChannel.open(file, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
      properties.store(Channels.newOutputStream(channel), null);
      channel.force(false);
    }
    return file;
  }
}
