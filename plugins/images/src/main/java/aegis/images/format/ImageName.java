package aegis.images.format;

import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An image's reference, completed as Docker does: {@code python} is {@code
 * docker.io/library/python:latest}.
 *
 * @param qualifier the digest if the reference has one, and otherwise the tag
 */
public record ImageName(String registry, String repository, String qualifier) {
  private static final String DEFAULT_REGISTRY = "docker.io";
  private static final int MAX_LENGTH = 512;
  private static final Pattern REGISTRY =
      Pattern.compile("(?:[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?|\\[[0-9a-f:]+\\])(?::\\d{1,5})?");
  private static final String PART = "[a-z0-9]++(?:(?:__|[._]|-++)[a-z0-9]++)*+";
  private static final Pattern REST =
      Pattern.compile(
          "(" + PART + "(?:/" + PART + ")*+)(?::(\\w[\\w.-]{0,127}))?(?:@(sha256:[0-9a-f]{64}))?");

  /** Returns nothing for a malformed reference. */
  public static Optional<ImageName> tryParse(String reference) {
    if (reference.length() > MAX_LENGTH) {
      return Optional.empty();
    }
    int slash = reference.indexOf('/');
    String first = reference.substring(0, Math.max(slash, 0)).toLowerCase(Locale.ROOT);
    boolean hasRegistry = first.contains(".") || first.contains(":") || first.equals("localhost");
    String registry = hasRegistry && !first.equals("index.docker.io") ? first : DEFAULT_REGISTRY;
    Matcher rest = REST.matcher(hasRegistry ? reference.substring(slash + 1) : reference);
    if (!REGISTRY.matcher(registry).matches() || !rest.matches()) {
      return Optional.empty();
    }
    boolean isOfficial = registry.equals(DEFAULT_REGISTRY) && !rest.group(1).contains("/");
    String tag = Objects.requireNonNullElse(rest.group(2), "latest");
    return Optional.of(
        new ImageName(
            registry,
            (isOfficial ? "library/" : "") + rest.group(1),
            Objects.requireNonNullElse(rest.group(3), tag)));
  }

  public static ImageName parse(String reference) throws ImageException {
    return tryParse(reference)
        .orElseThrow(
            () ->
                new ImageException(
                    ImageException.quote(reference)
                        + " cannot be an image's name. Write [REGISTRY/]NAME[:TAG][@sha256:DIGEST]"
                        + " with the name in lower case, as in python:3.12-slim"));
  }

  public Optional<String> digest() {
    return Optional.of(qualifier).filter(Digests::isDigest);
  }

  @Override
  public String toString() {
    return registry + "/" + repository + (digest().isPresent() ? "@" : ":") + qualifier;
  }
}
