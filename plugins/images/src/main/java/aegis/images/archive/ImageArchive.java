package aegis.images.archive;

import aegis.images.format.Digests;
import aegis.images.format.Documents;
import aegis.images.format.ImageConfig;
import aegis.images.format.ImageName;
import aegis.images.format.SourceImage;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds the images in an OCI archive, or in the output of {@code docker save}. */
public final class ImageArchive implements SourceImage.Blobs {
  /** An image, and the names that the archive gives it. */
  public record NamedImage(SourceImage image, List<ImageName> names) {}

  private static final Pattern DIGEST_IN_NAME =
      Pattern.compile("(?:.*/)?([0-9a-f]{64})(?:\\.json)?");

  private final ArchiveFiles files;

  private ImageArchive(ArchiveFiles files) {
    this.files = files;
  }

  /** The images can be read for as long as the archive and the scratch folder exist. */
  public static List<NamedImage> read(Path archive, Path scratch) throws IOException {
    ArchiveFiles files = new ArchiveFiles(archive, scratch);
    List<NamedImage> images = List.of();
    if (files.has("index.json")) {
      images = new ImageArchive(files).fromIndex();
    } else if (files.has("manifest.json")) {
      images = new ImageArchive(files).fromDockerManifest();
    }
    if (images.isEmpty()) {
      throw files.notAnImage();
    }
    return images;
  }

  private JsonNode json(String file) throws IOException {
    return Documents.parse(Documents.read(files.open(file)));
  }

  private List<NamedImage> fromIndex() throws IOException {
    List<JsonNode> all = json("index.json").path("manifests").valueStream().toList();
    List<JsonNode> suitable =
        all.stream().filter(one -> ImageConfig.isForThisMachine(one.path("platform"))).toList();
    Map<String, List<ImageName>> names = new LinkedHashMap<>();
    // If none suits, resolving the first says what it is for.
    for (JsonNode descriptor : suitable.isEmpty() ? all : suitable) {
      List<ImageName> own =
          names.computeIfAbsent(SourceImage.digestOf(descriptor), unused -> new ArrayList<>());
      nameIn(descriptor.path("annotations")).ifPresent(own::add);
    }
    List<NamedImage> images = new ArrayList<>();
    for (Map.Entry<String, List<ImageName>> one : names.entrySet()) {
      images.add(
          new NamedImage(
              SourceImage.resolve(this, one.getKey(), manifest(one.getKey())), one.getValue()));
    }
    return images;
  }

  /** OCI's own annotation may hold only a tag, which names no image. */
  private static Optional<ImageName> nameIn(JsonNode annotations) {
    return Stream.of("io.containerd.image.name", "org.opencontainers.image.ref.name")
        .map(key -> annotations.path(key).asText(""))
        .filter(name -> name.contains("/") || name.contains(":"))
        .flatMap(ImageArchive::taggedName)
        .findFirst();
  }

  /** An archive cannot claim a digest for an image. */
  private static Stream<ImageName> taggedName(String name) {
    return ImageName.tryParse(name).filter(parsed -> parsed.digest().isEmpty()).stream();
  }

  private List<NamedImage> fromDockerManifest() throws IOException {
    List<NamedImage> images = new ArrayList<>();
    for (JsonNode entry : json("manifest.json")) {
      if (!entry.path("Config").isTextual()) {
        throw files.notAnImage();
      }
      byte[] config = Documents.read(files.open(entry.path("Config").asText()));
      String digest = Digests.of(config);
      Matcher named = DIGEST_IN_NAME.matcher(entry.path("Config").asText());
      if (named.matches()) {
        Digests.require(Digests.PREFIX + named.group(1), digest);
      }
      List<SourceImage.Layer> layers =
          Documents.texts(entry.path("Layers")).stream()
              .<SourceImage.Layer>map(file -> () -> files.open(file))
              .toList();
      images.add(
          new NamedImage(
              SourceImage.of(digest, List.of(), ImageConfig.parse(config), layers),
              Documents.texts(entry.path("RepoTags")).stream()
                  .flatMap(ImageArchive::taggedName)
                  .toList()));
    }
    return images;
  }

  @Override
  public JsonNode manifest(String digest) throws IOException {
    return Documents.parse(Documents.read(open(digest, 0)));
  }

  @Override
  public InputStream open(String digest, long size) throws IOException {
    String file = "blobs/sha256/" + Digests.hex(digest);
    MessageDigest hash = Digests.start();
    try (InputStream in = new DigestInputStream(files.open(file), hash)) {
      in.transferTo(OutputStream.nullOutputStream());
    }
    Digests.require(digest, Digests.finish(hash));
    return files.open(file);
  }
}
