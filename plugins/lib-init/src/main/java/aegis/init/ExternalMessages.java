package aegis.init;

/**
 * Recognizes failures by the text that other programs print. OCI runtimes and container engines use
 * one exit status for all of their own errors, and a guest kernel has only its console, so the text
 * is all there is. A match only selects the advice that the operator sees. It never changes how a
 * tool is confined.
 */
public final class ExternalMessages {
  private ExternalMessages() {}

  /** Tells whether Podman or Docker says that the image is not on this machine. */
  public static boolean reportsMissingImage(String output) {
    return output.contains("image not known") || output.contains("No such image");
  }

  /** Tells whether an OCI runtime says that it could not create its namespaces. */
  static boolean reportsRefusedNamespaces(String output) {
    return output.contains("namespaces");
  }

  /** Tells whether an OCI runtime printed the C library's text for ENOSYS. */
  static boolean reportsMissingSystemCall(String output) {
    return output.contains("Function not implemented");
  }

  /** Tells whether a line of a guest's console starts the panic that follows the init's exit. */
  static boolean startsKernelPanic(String line) {
    return line.contains("Attempted to kill init");
  }
}
