package aegis.images.format;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * An image in a registry or an archive, whose layers have not been read yet.
 *
 * @param aliases the digests of the indexes through which it was found
 * @param layers one for each of the configuration's
 */
public record SourceImage(
    String digest, List<String> aliases, ImageConfig config, List<Layer> layers) {
  /** Opens a layer's tar archive, which may be compressed. */
  public interface Layer {
    InputStream open() throws IOException;
  }

  /** Content that is named by its digest. Each method throws unless the content has that digest. */
  public interface Blobs {
    JsonNode manifest(String digest) throws IOException;

    InputStream open(String digest, long size) throws IOException;
  }

  private static final int MAX_NESTED_INDEXES = 4;

  public static SourceImage of(
      String digest, List<String> aliases, ImageConfig config, List<Layer> layers)
      throws ImageException {
    if (layers.size() != config.layers().size()) {
      throw ImageException.refusing("its manifest and its configuration list different layers");
    }
    return new SourceImage(digest, aliases, config, layers);
  }

  /** Follows a manifest or an index, which has this digest, to the image for this machine. */
  public static SourceImage resolve(Blobs blobs, String topDigest, JsonNode top)
      throws IOException {
    List<String> aliases = new ArrayList<>();
    String digest = topDigest;
    JsonNode manifest = top;
    while (manifest.has("manifests")) {
      if (aliases.size() == MAX_NESTED_INDEXES) {
        throw ImageException.refusing("its indexes are nested too deeply");
      }
      aliases.add(digest);
      digest = choose(manifest.path("manifests").valueStream().toList());
      manifest = blobs.manifest(digest);
    }
    if (!manifest.path("config").isObject()) {
      throw ImageException.refusing("its manifest is neither OCI's nor version 2 of Docker's");
    }
    if (manifest.at("/config/size").asLong() > Documents.MAX_BYTES) {
      throw ImageException.refusing("its configuration is larger than 8MiB");
    }
    ImageConfig config = ImageConfig.parse(Documents.read(open(blobs, manifest.path("config"))));
    List<Layer> layers =
        manifest.path("layers").valueStream().<Layer>map(one -> () -> open(blobs, one)).toList();
    return of(digest, aliases, config, layers);
  }

  private static InputStream open(Blobs blobs, JsonNode descriptor) throws IOException {
    return blobs.open(digestOf(descriptor), descriptor.path("size").asLong());
  }

  public static String digestOf(JsonNode descriptor) throws ImageException {
    return Digests.checked(descriptor.path("digest").asText());
  }

  /** Of several variants of this architecture, the lowest runs on every such processor. */
  private static String choose(List<JsonNode> descriptors) throws ImageException {
    return digestOf(
        descriptors.stream()
            .filter(one -> ImageConfig.isForThisMachine(one.path("platform")))
            .min(Comparator.comparing(one -> one.at("/platform/variant").asText("")))
            .orElseThrow(
                () ->
                    ImageConfig.otherPlatforms(
                        descriptors.stream().map(one -> one.path("platform")).toList())));
  }
}
