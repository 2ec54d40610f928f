package aegis.rung.container;

import aegis.init.RungPrograms;
import aegis.linux.CurrentProcess;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The container engine, Podman or Docker, and the facts in which engines differ.
 *
 * @param rootless whether root in a container is the calling user outside
 */
record ContainerEngine(Path program, boolean isPodman, boolean rootless) {
  private static final Map<Path, ContainerEngine> KNOWN = new ConcurrentHashMap<>();

  static Path program(RungContext context) throws RungException {
    return RungPrograms.find(context, "engine", "podman", "podman", "docker");
  }

  /**
   * Identifies the engine, once. A program named docker is often Podman. Only its output tells: it
   * has no code for this.
   */
  static ContainerEngine of(RungContext context) throws RungException {
    Path program = program(context);
    ContainerEngine engine = KNOWN.get(program);
    if (engine == null) {
      boolean podman = ask(program, "--version").toLowerCase(Locale.ROOT).contains("podman");
      boolean rootless =
          podman
              ? CurrentProcess.uid() != 0
              : ask(program, "info", "--format", "{{.SecurityOptions}}").contains("rootless");
      engine = new ContainerEngine(program, podman, rootless);
      KNOWN.put(program, engine);
    }
    return engine;
  }

  /** Returns the user in the container who is the caller outside, and so owns the grants. */
  String user() {
    return rootless ? "0:0" : CurrentProcess.uid() + ":" + CurrentProcess.gid();
  }

  /** Kills and removes a container, if it is there. */
  void remove(String name) {
    try {
      ask(
          program,
          isPodman ? new String[] {"rm", "-f", "-t", "0", name} : new String[] {"rm", "-f", name});
    } catch (RungException goneAlready) {
      // Killing the engine's client closes the channel too, and the init then exits.
    }
  }

  private static String ask(Path program, String... arguments) throws RungException {
    return RungPrograms.ask(
        program, "Make sure that `" + program + " info` works for this user", arguments);
  }
}
