package aegis.images.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/**
 * What Aegis uses of an image's configuration.
 *
 * @param layers the digest of each layer's uncompressed content, lowest first
 */
public record ImageConfig(
    List<String> layers,
    List<String> environment,
    List<String> entrypoint,
    List<String> command,
    String workingDirectory) {
  /** This machine's architecture, as images name it. */
  public static final String ARCHITECTURE =
      System.getProperty("os.arch").replace("x86_64", "amd64").replace("aarch64", "arm64");

  private static final int MAX_LAYERS = 256;
  private static final int MAX_TEXT_LENGTH = 128 << 10;

  /** Throws unless the image is for this machine, and its settings can be given to a program. */
  public static ImageConfig parse(byte[] content) throws ImageException {
    JsonNode json = Documents.parse(content);
    if (!json.path("rootfs").isObject()) {
      throw ImageException.refusing("it has no root file system, so it is no container image");
    }
    if (!isForThisMachine(json)) {
      throw otherPlatforms(List.of(json));
    }
    List<String> layers = Documents.texts(json.at("/rootfs/diff_ids"));
    if (layers.size() > MAX_LAYERS) {
      throw ImageException.refusing("it has more than " + MAX_LAYERS + " layers");
    }
    for (String layer : layers) {
      Digests.checked(layer);
    }
    JsonNode settings = json.path("config");
    // An ENTRYPOINT of one empty word is how a build clears that of its base image.
    List<String> command = new ArrayList<>(Documents.texts(settings.path("Entrypoint")));
    if (command.equals(List.of(""))) {
      command.clear();
    }
    List<String> entrypoint = List.copyOf(command);
    command.addAll(Documents.texts(settings.path("Cmd")));
    List<String> environment =
        Documents.texts(settings.path("Env")).stream().filter(one -> one.indexOf('=') > 0).toList();
    String directory = settings.path("WorkingDir").asText("");
    String all = String.join(" ", command) + String.join(" ", environment) + directory;
    if (all.length() > MAX_TEXT_LENGTH
        || all.contains("\0")
        || !UTF_8.newEncoder().canEncode(all)) {
      throw ImageException.refusing(
          "its ENV, ENTRYPOINT, CMD and WORKDIR are not text, or are longer than 128KiB");
    }
    return new ImageConfig(layers, environment, entrypoint, List.copyOf(command), directory);
  }

  /** Takes a configuration or a platform. One that names no platform suits any. */
  public static boolean isForThisMachine(JsonNode platform) {
    return List.of("", "linux").contains(platform.path("os").asText(""))
        && List.of("", ARCHITECTURE).contains(platform.path("architecture").asText(""));
  }

  static ImageException otherPlatforms(List<JsonNode> platforms) {
    String names =
        platforms.stream()
            .map(one -> one.path("os").asText() + "/" + one.path("architecture").asText())
            .distinct()
            .collect(Collectors.joining(", "));
    return new ImageException(
        "the image is for %s, and this machine is linux/%s. Use a build for this machine"
            .formatted(ImageException.quote(names), ARCHITECTURE));
  }
}
