package aegis.cli;

/**
 * The entry point of {@code bin/aegis}. For {@code run} and {@code call}, it loads the host while
 * the command line is being parsed, so that the tool starts sooner.
 */
public final class Start {
  private Start() {}

  /** Runs the command, and exits with its status. */
  public static void main(String[] arguments) {
    Main.escapeStandardStreams();
    if (arguments.length > 0 && (arguments[0].equals("run") || arguments[0].equals("call"))) {
      Installation.preloadHost();
    }
    // Without these, picocli loads converters that no option needs, and searches for Groovy.
    System.setProperty("picocli.converters.excludes", "java\\.(sql|time)\\..*");
    System.setProperty("picocli.disable.closures", "true");
    Main.main(arguments);
  }
}
