package aegis.linux;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Names a sandbox's cgroups, folders and containers after the host that made them, so that a later
 * host can recognize those that a killed host left: {@code aegis-PID-START-NAMESPACE-SERIAL}.
 */
public final class StaleResources {
  private static final Pattern NAME = Pattern.compile("aegis-(\\d+)-(\\d+)-(\\d+)-\\d+");
  private static final int START_TIME_AFTER_NAME = 19;
  private static final String NAMESPACE = namespace();
  private static final String OWN_PREFIX =
      "aegis-" + ProcessHandle.current().pid() + "-" + startOf("self") + "-" + NAMESPACE + "-";

  /**
   * Starts at a random number, because each host in a JVM loads this class anew and their names
   * must not collide. It is short, because the path of a tool's Unix socket may contain it.
   */
  private static final AtomicLong SERIAL =
      new AtomicLong(ThreadLocalRandom.current().nextLong(900_000_000));

  private StaleResources() {}

  public static String newName() {
    return OWN_PREFIX + SERIAL.incrementAndGet();
  }

  /**
   * Tells whether this name is from a host that is now dead. A host in another pid namespace is
   * assumed to be alive.
   */
  public static boolean isOrphan(String name) {
    Matcher parts = NAME.matcher(name);
    return parts.matches()
        && parts.group(3).equals(NAMESPACE)
        && !parts.group(2).equals(startOf(parts.group(1)));
  }

  /** Returns what dead hosts left in a folder. */
  public static List<Path> in(Path folder) {
    String[] names = Objects.requireNonNullElse(folder.toFile().list(), new String[0]);
    return Arrays.stream(names).filter(StaleResources::isOrphan).map(folder::resolve).toList();
  }

  /** Returns when a living process started, in clock ticks since boot, or else an empty string. */
  private static String startOf(String pid) {
    String stat = KernelFiles.readOrEmpty(Path.of("/proc", pid, "stat"));
    String[] fields = stat.substring(stat.lastIndexOf(')') + 1).strip().split(" ", -1);
    boolean isAlive = fields.length > START_TIME_AFTER_NAME && !fields[0].equals("Z");
    return isAlive ? fields[START_TIME_AFTER_NAME] : "";
  }

  private static String namespace() {
    try {
      return Files.getAttribute(Path.of("/proc/self/ns/pid"), "unix:ino").toString();
    } catch (IOException noNamespaces) {
      return "0";
    }
  }
}
