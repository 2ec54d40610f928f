package aegis.init;

import aegis.linux.CurrentProcess;
import aegis.spi.FileGrant;
import aegis.spi.SandboxSpec;
import aegis.spi.Volume;
import java.io.File;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The tree that a tool sees when it has a root of its own: the same on every such rung. */
public final class RootLayout {
  public static final List<String> DEVICES =
      List.of("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom");

  /** It leads only to a terminal that the tool has made, since the tool starts with none. */
  private static final List<String> TERMINAL =
      Stream.of("/dev/tty").filter(path -> new File(path).exists()).toList();

  /** Files of /proc that reveal the rest of the machine, to root or to any user. */
  public static final List<String> MASKED =
      Stream.of(
              "keys",
              "key-users",
              "kcore",
              "kpagecgroup",
              "kpagecount",
              "kpageflags",
              "latency_stats",
              "pagetypeinfo",
              "sched_debug",
              "slabinfo",
              "timer_list",
              "vmallocinfo")
          .map(name -> "/proc/" + name)
          .filter(path -> new File(path).exists())
          .toList();

  public static final String SHARED_MEMORY = "/dev/shm";

  /** The text of /etc/resolv.conf. The init is the name server. */
  public static final String RESOLVER = "nameserver 127.0.0.1\n";

  private static final String GIT_CONFIG = "/etc/gitconfig";

  /**
   * Git reads a file again if its owner or inode number is not the one in the index. With this
   * setting it compares only the size and the times.
   */
  private static final String GIT_BY_SIZE_AND_TIME = "[core]\n\tcheckStat = minimal\n";

  /** Without a memory limit, the private folders still have a size. */
  private static final long DEFAULT_SCRATCH_SIZE = 8L << 30;

  private final SandboxSpec spec;
  private final Optional<ImageRoot> image;
  private final Map<String, Path> rungFiles = new TreeMap<>();
  private final Map<String, String> rungTexts = new TreeMap<>();
  private final Set<String> leftToRuntime = new TreeSet<>();
  private boolean renumbersInodes;

  public RootLayout(SandboxSpec spec) {
    this.spec = spec;
    image = ImageRoot.of(spec);
  }

  /** Tells whether the tool may change its root, which is then an image under a volume. */
  public boolean hasWritableRoot() {
    return image.filter(ImageRoot::isWritable).isPresent();
  }

  /** Returns the private folders that are kept in memory, less any that a grant covers. */
  public List<String> scratch() {
    return Stream.of("/tmp", spec.home(), "/dev/shm")
        .filter(path -> !isShown(path) && !onVolumes().containsKey(path))
        .toList();
  }

  /** Returns the private folders that are kept on volumes, each with its folder on the host. */
  public Map<String, String> onVolumes() {
    Map<String, String> folders = new TreeMap<>();
    for (Volume volume : spec.volumes()) {
      if (volume.kind() == Volume.Kind.PRIVATE) {
        folders.put(volume.path(), volume.folder());
      }
    }
    return folders;
  }

  /** Returns {@link #scratch}, and then the private folders on volumes. */
  List<String> privateFolders() {
    return Stream.concat(scratch().stream(), onVolumes().keySet().stream()).toList();
  }

  /**
   * Returns the mount options of a private folder. Its size makes writes fail well before memory
   * runs out.
   */
  public List<String> scratchOptions() {
    return List.of("mode=1777", "size=" + scratchSize());
  }

  public long scratchSize() {
    return spec.limits().memory().map(limit -> limit / 2).orElse(DEFAULT_SCRATCH_SIZE);
  }

  /**
   * Returns the folders to make read-only inside private ones. Otherwise a write to a working
   * directory such as /tmp/job, or beside a grant there, would seem to succeed and then vanish.
   */
  public Set<String> readOnlyFolders() {
    Set<String> readOnlyFolders = new TreeSet<>();
    placedPaths()
        .filter(path -> path.startsWith("/tmp/") || path.startsWith("/dev/shm/"))
        .forEach(
            path -> {
              int end =
                  path.indexOf('/', (path.startsWith("/tmp/") ? "/tmp/" : "/dev/shm/").length());
              if (end > 0 && !isShown(path.substring(0, end))) {
                readOnlyFolders.add(path.substring(0, end));
              }
            });
    return readOnlyFolders;
  }

  /**
   * Leaves it to a runtime to mount /dev/shm, unless a grant, a link or the working directory lies
   * in it. Returns whether the runtime must.
   */
  public boolean leaveSharedMemoryToRuntime() {
    if (scratch().contains(SHARED_MEMORY)
        && placedPaths().noneMatch(path -> path.startsWith(SHARED_MEMORY + "/"))) {
      leftToRuntime.add(SHARED_MEMORY);
    }
    return leftToRuntime.contains(SHARED_MEMORY);
  }

  /**
   * Leaves it to a runtime to mount the folders of {@link #scratch}, and returns those that it
   * must. The runtime also mounts {@link #readOnlyFolders} and the granted folders. So a private
   * folder stays the host's only if a link or a file lies directly in it.
   */
  public Set<String> leaveScratchToRuntime() {
    Set<String> mounted = readOnlyFolders();
    spec.files().stream()
        .filter(file -> file.isDirectory() && !file.isSystem())
        .forEach(file -> mounted.add(file.path()));
    for (String folder : scratch()) {
      if (placedPaths()
          .filter(path -> path.startsWith(folder + "/") && !path.equals(folder + "/"))
          .allMatch(path -> mounted.contains(entryOf(folder, path)))) {
        leftToRuntime.add(folder);
      }
    }
    return Set.copyOf(leftToRuntime);
  }

  /** Returns the entry of a folder that is, or holds, a path below that folder. */
  private static String entryOf(String folder, String path) {
    return path.substring(0, (path + "/").indexOf('/', folder.length() + 1));
  }

  /** Declares that files have other inode numbers in the sandbox than on the host. */
  public void renumberInodes() {
    renumbersInodes = true;
  }

  private Stream<String> placedPaths() {
    return Stream.of(
            Stream.of(spec.workingDirectory() + "/"),
            spec.files().stream().map(FileGrant::path),
            spec.links().keySet().stream())
        .flatMap(paths -> paths);
  }

  /** Tells whether a grant could hold a socket of the host. */
  public boolean hasGrantedFolders() {
    return spec.files().stream().anyMatch(file -> file.isDirectory() && !file.isSystem());
  }

  /** Tells whether a path is, or lies in, one of the host's files that the tool sees. */
  public boolean isShown(String path) {
    return spec.files().stream()
        .map(FileGrant::path)
        .anyMatch(shown -> path.startsWith(shown) && (path + "/").charAt(shown.length()) == '/');
  }

  /** Adds the steps for /proc, which only a process in the sandbox's pid namespace can take. */
  public static void addProc(InitSetup setup) {
    setup.add(Step.PROC, "/proc");
    MASKED.forEach(path -> setup.add(Step.BIND_DEVICE, path, "/dev/null"));
  }

  /** Adds the steps for /dev. */
  public static void addDevices(InitSetup setup) {
    DEVICES.forEach(path -> setup.add(Step.BIND_DEVICE, path, path));
    TERMINAL.forEach(path -> setup.add(Step.BIND_DEVICE, path, path));
    setup.add(Step.DEVPTS, "/dev/pts", "ptmxmode=666,mode=620,max=64");
    setup.add(Step.LINK, "/dev/ptmx", "pts/ptmx").add(Step.LINK, "/dev/fd", "/proc/self/fd");
    setup.add(Step.LINK, "/dev/stdin", "fd/0").add(Step.LINK, "/dev/stdout", "fd/1");
    setup.add(Step.LINK, "/dev/stderr", "fd/2");
  }

  /** Adds the steps for everything except /proc and /dev. */
  public void addFiles(InitSetup setup) {
    addScratch(setup);
    addShown(setup);
    if (hasWritableRoot() && new LimitEnforcement(spec).allowsOnlyMeteredMemory()) {
      // Landlock cannot keep /dev/zero read-only below a writable root, and a shared mapping of it
      // is memory that no sample shows. /dev/full reads the same, and cannot be mapped.
      setup.add(Step.BIND_DEVICE, "/dev/zero", "/dev/full");
    }
  }

  private void addScratch(InitSetup setup) {
    for (String path : scratch()) {
      if (leftToRuntime.contains(path)) {
        addFolder(setup, path);
      } else {
        setup.add(Step.TMPFS, path, String.join(",", scratchOptions()));
      }
    }
  }

  /**
   * Adds the steps for the root of a guest's file server, with mount points for the guest's own
   * mounts.
   */
  public void addServed(InitSetup setup) {
    Stream.concat(Stream.of("/proc", "/dev"), scratch().stream())
        .forEach(path -> addFolder(setup, path));
    addShown(setup);
    seal(setup);
    setup.mayRead("/");
    addWriteRules(setup);
  }

  /** Adds the steps for a guest's root: what its file server shows, under mounts of its own. */
  public void addInGuest(InitSetup setup) {
    String served = "/host";
    setup.add(Step.ROOT_FROM, served).add(Step.PROC, "/proc", "hidepid=invisible");
    setup.add(Step.TMPFS, "/dev", "mode=755");
    addDevices(setup);
    addScratch(setup);
    // Grants that those mounts hide are mounted again on top. The host's mounts decide what is
    // writable.
    Predicate<String> isHidden =
        path ->
            scratch().contains(path.substring(0, path.lastIndexOf('/'))) || path.equals("/dev/shm");
    Stream.concat(readOnlyFolders().stream(), spec.files().stream().map(FileGrant::path))
        .filter(isHidden)
        .forEach(path -> setup.add(Step.BIND_WRITE, path, served + path));
    spec.links().entrySet().stream()
        .filter(link -> isHidden.test(link.getKey()))
        .forEach(link -> setup.add(Step.LINK, link.getKey(), link.getValue()));
    ShownLimits limits = new ShownLimits(spec);
    limits.addMeminfo(setup);
    limits.addAnswers(setup);
    addTool(setup.add(Step.SEAL, "/dev"));
  }

  private void addShown(InitSetup setup) {
    for (Volume volume : spec.volumes()) {
      switch (volume.kind()) {
        case PRIVATE -> setup.add(Step.BIND_WRITE, volume.path(), volume.folder());
        case COPY -> setup.add(Step.SUBSTITUTE, volume.path(), volume.folder());
        case OVERLAY -> setup.add(Step.OVERLAY, volume.path(), volume.folder());
        case IMAGE_ROOT -> setup.add(Step.IMAGE_VOLUME, volume.folder());
      }
    }
    spec.imageRoot().ifPresent(folder -> setup.add(Step.IMAGE, folder));
    Set<String> readOnlyFolders = readOnlyFolders();
    readOnlyFolders.forEach(path -> setup.add(Step.TMPFS, path, "mode=755"));
    for (FileGrant file : spec.files()) {
      setup.add(file.isWritable() ? Step.BIND_WRITE : Step.BIND_READ, file.path(), file.path());
    }
    spec.hidden().forEach(path -> setup.add(Step.HIDE, path));
    spec.links().forEach((path, target) -> setup.add(Step.LINK, path, target));
    rungFiles.forEach((path, source) -> setup.add(Step.BIND_READ, path, source));
    madeFiles().forEach((path, text) -> setup.add(Step.FILE, path, text));
    if (!isShown(spec.workingDirectory())) {
      setup.add(Step.FOLDER, spec.workingDirectory());
    }
    readOnlyFolders.forEach(path -> setup.add(Step.SEAL, path));
  }

  /** Adds a mount point for a runtime to use. */
  public static void addFolder(InitSetup setup, String path) {
    setup.add(Step.FOLDER, path);
  }

  /** Has {@link #addFiles} show a file of the rung's own. */
  public void show(String path, Path source) {
    rungFiles.put(path, source);
  }

  /** Has {@link #addFiles} write a file, unless a grant covers it. */
  public void write(String path, String text) {
    rungTexts.put(path, text);
  }

  /** Returns the mounts below /dev, outer before inner. */
  public List<String> mountsInDev() {
    return Stream.of(
            DEVICES,
            TERMINAL,
            List.of("/dev/pts"),
            scratch(),
            readOnlyFolders(),
            spec.files().stream().map(FileGrant::path).toList())
        .flatMap(Collection::stream)
        .filter(path -> path.startsWith("/dev/"))
        .filter(path -> !leftToRuntime.contains(path))
        .toList();
  }

  /** Adds the step that makes the root read-only. */
  public static void seal(InitSetup setup) {
    setup.add(Step.SEAL, "/");
  }

  /** Adds where the tool starts, its private folders, and what else it is asked to have. */
  public void addTool(InitSetup setup) {
    setup.startIn(spec.workingDirectory()).forTool(spec, spec.home());
    privateFolders().forEach(path -> setup.add(Step.PRIVATE_FOLDER, path));
    if (hasWritableRoot()) {
      setup.add(Step.IGNORE_CHOWN);
    }
  }

  /** Adds the tool's Landlock rules, which repeat what the mounts say. */
  public void addRules(InitSetup setup) {
    setup.mayRead("/");
    DEVICES.forEach(setup::mayUseDevice);
    TERMINAL.forEach(setup::mayUseDevice);
    setup.mayUseDevice("/dev/pts");
    scratch().forEach(setup::mayWrite);
    addWriteRules(setup);
  }

  private void addWriteRules(InitSetup setup) {
    if (hasWritableRoot()) {
      setup.mayWrite("/");
    }
    onVolumes().keySet().forEach(setup::mayWrite);
    spec.files().stream().filter(FileGrant::isWritable).forEach(f -> setup.mayWrite(f.path()));
  }

  /** Returns replacements for the files that would reveal the host's users, network and size. */
  private Map<String, String> madeFiles() {
    long uid = NamespaceSandbox.uid();
    long gid = NamespaceSandbox.gid();
    String home =
        spec.lastingHome().filter(path -> !path.matches("(?s).*[:\n].*")).orElse(spec.home());
    String nobody = "nobody:x:65534:65534::/:/bin/false\n";
    Map<String, String> files = new TreeMap<>(rungTexts);
    files.put("/etc/passwd", "tool:x:" + uid + ":" + gid + "::" + home + ":/bin/sh\n" + nobody);
    files.put("/etc/group", "tool:x:" + gid + ":\nnogroup:x:65534:\n");
    // The image's own accounts follow the tool's, since its packages name them.
    for (String path : List.of("/etc/passwd", "/etc/group")) {
      image.ifPresent(root -> files.merge(path, root.text(path), String::concat));
    }
    if ((renumbersInodes || uid != CurrentProcess.uid() || gid != CurrentProcess.gid())
        && image.filter(root -> root.has(GIT_CONFIG)).isEmpty()) {
      files.put(GIT_CONFIG, GIT_BY_SIZE_AND_TIME);
    }
    if (hasWritableRoot()) {
      files.put("/etc/dpkg/dpkg.cfg.d/aegis", "force-not-root\n");
    }
    files.put("/etc/hosts", "127.0.0.1 localhost " + InitSetup.HOSTNAME + "\n::1 localhost\n");
    files.put("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n");
    files.put("/etc/resolv.conf", RESOLVER);
    new ShownLimits(spec)
        .processors()
        .ifPresent(count -> files.put(ShownLimits.ONLINE_PROCESSORS, "0-" + (count - 1) + "\n"));
    files.keySet().removeIf(path -> isShown(path) || spec.links().containsKey(path));
    return files;
  }
}
