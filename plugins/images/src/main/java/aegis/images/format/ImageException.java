package aegis.images.format;

import java.io.IOException;

/** A failure whose message gives the operator the cause and the fix. */
public final class ImageException extends IOException {
  private static final long serialVersionUID = 1L;
  private static final int MAX_QUOTED_LENGTH = 200;

  public ImageException(String message) {
    super(message);
  }

  public ImageException(String message, Throwable cause) {
    super(message, cause);
  }

  /** Returns the failure for an image that breaks the format, or is past a limit. */
  public static ImageException refusing(String reason) {
    return new ImageException("the image is refused: " + reason + ". Use another, or rebuild it");
  }

  /** Quotes a text that an image or a registry chose, and cuts it short. */
  public static String quote(String text) {
    boolean fits = text.length() <= MAX_QUOTED_LENGTH;
    return '"' + (fits ? text : text.substring(0, MAX_QUOTED_LENGTH) + "...") + '"';
  }
}
