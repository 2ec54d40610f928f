package aegis.e2e.faults;

import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Finds leaks while traffic flows. All that a host holds for a call, a session or a warm sandbox is
 * soon replaced by something new, so whatever stays from an earlier listing has leaked.
 */
final class LeakDetector {
  private static final File CGROUPS = new File("/sys/fs/cgroup");

  private final Testbed testbed;
  private final Pattern ownCgroup;
  private final Set<String> fromBefore = new HashSet<>();
  private Set<String> startupDescriptors = Set.of();

  /** Must be made before the first host starts. */
  LeakDetector(Testbed testbed) throws IOException {
    this.testbed = testbed;
    ownCgroup = Pattern.compile("aegis-\\d+-\\d+-" + testbed.namespaces.inode() + "-\\d+");
    testbed.namespaces.mounts().forEach(mount -> fromBefore.add("mount " + mount));
    cgroups().forEach(cgroup -> fromBefore.add("cgroup " + cgroup));
  }

  /** Notes what a host that has just started holds for itself, such as its listening socket. */
  void hostStarted() {
    startupDescriptors = new HashSet<>(descriptors());
    // Its pipes lead to the first warm sandboxes.
    startupDescriptors.removeIf(descriptor -> descriptor.startsWith("pipe:"));
  }

  /** Lists each process, cgroup, mount, descriptor and unfinished record. Its kind comes first. */
  Set<String> list() throws IOException {
    Set<String> all = new TreeSet<>();
    Stream.concat(testbed.namespaces.orphans(), testbed.host.process().descendants())
        .forEach(process -> all.add("process " + process.pid()));
    cgroups().forEach(cgroup -> all.add("cgroup " + cgroup));
    testbed.namespaces.mounts().forEach(mount -> all.add("mount " + mount));
    descriptors().stream()
        .filter(descriptor -> !startupDescriptors.contains(descriptor))
        .forEach(descriptor -> all.add("descriptor " + descriptor));
    testbed.audit.unfinished().forEach(start -> all.add("unfinished " + start));
    all.removeAll(fromBefore);
    return all;
  }

  /** Fails unless everything in the listing disappears in time. */
  void awaitGone(Set<String> listing, Duration limit) throws Exception {
    Set<String> left = new TreeSet<>(listing);
    testbed.waiter.await(
        limit,
        () -> "these are gone:\n" + String.join("\n", left.stream().map(this::explain).toList()),
        () -> {
          left.retainAll(list());
          return left.isEmpty();
        });
  }

  private String explain(String resource) {
    if (!resource.startsWith("process ")) {
      return resource;
    }
    long pid = Long.parseLong(resource.substring("process ".length()));
    return resource + " " + ProcessHandle.of(pid).map(ProcessHandle::info).orElse(null);
  }

  /** Names each of the host's descriptors by its target, and numbers those that share one. */
  private List<String> descriptors() {
    ProcessHandle host = testbed.host.process();
    File[] links = host.isAlive() ? new File("/proc/" + host.pid() + "/fd").listFiles() : null;
    Map<String, Integer> counts = new HashMap<>();
    List<String> descriptors = new ArrayList<>();
    for (File link : requireNonNullElse(links, new File[0])) {
      try {
        Path target = Files.readSymbolicLink(link.toPath());
        int count = counts.merge(target.toString(), 1, Integer::sum);
        boolean isStdin = link.getName().equals("0");
        if (!isStdin && !isRemovedJar(target) && (count > 1 || !mayStayOpen(target))) {
          descriptors.add(target + " #" + count);
        }
      } catch (IOException closedMeanwhile) {
        // A descriptor that was closed has not leaked.
      }
    }
    return descriptors;
  }

  /**
   * Java cannot close a module layer. A removed jar stays open for as long as any thread that its
   * code started, and the JDK's own pooled threads live on while there is traffic.
   */
  private static boolean isRemovedJar(Path target) {
    return target.toString().endsWith(".jar (deleted)");
  }

  /** Tells whether a host may open this file at any time and keep one descriptor for it. */
  private boolean mayStayOpen(Path target) {
    boolean isDeleted = target.toString().endsWith(" (deleted)");
    return !isDeleted
        && Stream.of(
                testbed.here.distribution().home(),
                testbed.config.path(),
                testbed.audit.folder(),
                Path.of("/dev/random"),
                Path.of("/dev/urandom"))
            .anyMatch(target::startsWith);
  }

  /** Returns the cgroups that are named after a host in the test's pid namespace. */
  private List<File> cgroups() {
    List<File> found = new ArrayList<>();
    findCgroups(CGROUPS, found);
    return found;
  }

  private void findCgroups(File folder, List<File> found) {
    for (File child : requireNonNullElse(folder.listFiles(File::isDirectory), new File[0])) {
      if (ownCgroup.matcher(child.getName()).matches()) {
        found.add(child);
      } else if (!Files.isSymbolicLink(child.toPath())) {
        findCgroups(child, found);
      }
    }
  }

  /** Removes the cgroups that a failed run leaves. No host outside the namespace would. */
  void removeCgroups() {
    cgroups().forEach(File::delete);
  }
}
