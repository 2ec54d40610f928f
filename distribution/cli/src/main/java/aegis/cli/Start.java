package aegis.cli;

/**
 * Where {@code bin/aegis} enters. A tool's start waits for the parser and the host, so they
 * overlap.
 */
public final class Start {
  private Start() {}

  /** Runs the command, and exits with its status. */
  public static void main(String[] arguments) {
    Main.escapeStandardStreams();
    if (arguments.length > 0 && (arguments[0].equals("run") || arguments[0].equals("call"))) {
      Installation.loadHostAhead();
    }
    // picocli would otherwise load these to convert types that no option has, and look for Groovy.
    System.setProperty("picocli.converters.excludes", "java\\.(sql|time)\\..*");
    System.setProperty("picocli.disable.closures", "true");
    Main.main(arguments);
  }
}
