package aegis.rung.kubernetes.api;

import aegis.init.PodInit;
import aegis.spi.RungException;
import javax.net.ssl.SSLException;

/** Says why a request to the API server failed, and what to do about it. */
record ApiErrors(String server, String namespace) {
  RungException unreachable(Exception failure) {
    Throwable cause = failure;
    boolean tls = false;
    for (Throwable each = failure; each != null; each = each.getCause()) {
      tls |= each instanceof SSLException;
      cause = each;
    }
    if (tls) {
      return new RungException(
          "TLS with the API server at %s failed: %s"
              .formatted(server, PodInit.printable(String.valueOf(cause.getMessage()))),
          "Check the certificates in the kubeconfig, and their dates",
          failure);
    }
    return new RungException(
        "the API server at %s does not answer (%s)"
            .formatted(server, PodInit.printable(cause.toString())),
        "Check that the cluster is up, and that the kubeconfig names it: kubectl version",
        failure);
  }

  /**
   * Explains a status. A quota, a policy and a missing permission all give 403 and the reason
   * "Forbidden", so there the message chooses the advice.
   */
  RungException refused(int status, String message, String action) {
    String detail =
        message.isEmpty() ? " (HTTP " + status + ")" : ": " + PodInit.printable(message);
    if (status == 401) {
      return new RungException(
          "the API server at " + server + " rejects the credentials, which may have expired",
          "Log in to the cluster again, or put a new token in the kubeconfig");
    }
    if (status == 403 && message.contains(" quota: ")) {
      return new RungException(
          "the quota of the namespace " + namespace + " does not allow another pod" + detail,
          "Raise the quota, or run fewer calls and warm pods, or lower the tool's limits");
    }
    if (status == 403 && (message.isEmpty() || message.contains(" resource \"pods"))) {
      return new RungException(
          "this user has no permission to " + action + " in the namespace " + namespace + detail,
          "Bind the role in share/kubernetes/sandboxes.yaml to the user");
    }
    String fix =
        switch (status) {
          case 404 -> "If the namespace is missing, create it, or correct the option \"namespace\"";
          case 400, 403, 422 -> "Check the rung's options against the cluster's policies";
          default -> "Check the health of the cluster and its nodes, and call again";
        };
    return new RungException(
        "the cluster refused to " + action + " in the namespace " + namespace + detail, fix);
  }
}
