package aegis.host.config;

import java.util.regex.Pattern;

/** The grammar of an OCI image's name: {@code [REGISTRY[:PORT]/]PATH[:TAG][@DIGEST]}. */
final class ImageReference {
  private static final int MAX_LENGTH = 512;
  private static final String REGISTRY =
      "(?:[A-Za-z0-9](?:[A-Za-z0-9.-]*[A-Za-z0-9])?|\\[[0-9A-Fa-f:]+\\])(?::\\d{1,5})?";
  private static final String PART = "[a-z0-9]++(?:(?:__|[._]|-++)[a-z0-9]++)*+";
  private static final String TAG = "\\w[\\w.-]{0,127}";
  private static final String DIGEST = "[a-z][a-z0-9]*:[0-9a-f]{32,}";
  private static final Pattern WHOLE =
      Pattern.compile(
          "(?:" + REGISTRY + "/)?" + PART + "(?:/" + PART + ")*+(?::" + TAG + ")?(?:@" + DIGEST
              + ")?");

  private ImageReference() {}

  /** Returns the reference if it is well formed, and so cannot pass for an engine's option. */
  static String checked(String reference) {
    if (reference.length() > MAX_LENGTH || !WHOLE.matcher(reference).matches()) {
      throw new ConfigException(
          "\"%s\" cannot be an image's name. Write [REGISTRY/]NAME[:TAG][@DIGEST] with the name in lower case, as in python:3.12-slim"
              .formatted(reference));
    }
    return reference;
  }
}
