package aegis.host.text;

/** The {@code ~} that stands for the user's home folder in a path. */
public final class Tilde {
  private Tilde() {}

  public static String userHome() {
    String home = System.getenv("HOME");
    return home == null || home.isEmpty() ? System.getProperty("user.home") : home;
  }

  public static String expand(String path) {
    return path.equals("~") || path.startsWith("~/") ? userHome() + path.substring(1) : path;
  }
}
