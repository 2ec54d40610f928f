package aegis.init;

import java.util.Locale;

/** The way in which an init enters its sandbox. {@code main.c} has the order of work for each. */
enum Role {
  /** Creates all namespaces and a root, then runs a tool or a helper program. */
  JAIL,
  /** Runs a tool in the host's namespaces. */
  BARE,
  /** Builds a root, then runs an OCI runtime as root of a user namespace. */
  RUNTIME,
  /** Builds a root, then runs a VMM's jailer as the machine's root. */
  JAILER,
  /** Is the first process of a guest kernel. */
  MACHINE,
  /** Runs a container engine's client. */
  ENGINE,
  /** Is the first process of a sandbox that a runtime or an engine has made. */
  GUEST;

  /** Returns the name in a SETUP frame. */
  String wireName() {
    return name().toLowerCase(Locale.ROOT);
  }
}
