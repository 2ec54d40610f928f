package aegis.e2e.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.RunningCommand;
import aegis.e2e.fixture.TestCommand;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * A mount namespace and a pid namespace that outlive each host. They keep the test's mounts off the
 * machine, and separate its hosts' leftovers from the resources of other tests.
 */
final class Namespaces implements AutoCloseable {
  /**
   * Mounts a tmpfs for each line of input. Only the first process has that right when the user is
   * not root. A shell also reaps the orphans that it inherits.
   */
  private static final String INIT =
      """
      echo ready
      while read -r size folder; do
        mount -t tmpfs -o "mode=700,size=$size" tmpfs "$folder" && echo "mounted $folder"
      done
      """;

  private final UserWorkspace here;
  private final RunningCommand unshare;
  private final ProcessHandle init;
  private final long inode;

  Namespaces(UserWorkspace here) throws IOException {
    this.here = here;
    Live.require(
        unshare().with("true").run().status() == 0, "this user may not make a mount namespace");
    unshare = unshare().with("bash", "-c", INIT).start();
    unshare.awaitOutput("ready");
    init = unshare.process().children().findFirst().orElseThrow();
    inode = (Long) Files.getAttribute(proc("ns/pid"), "unix:ino");
  }

  private TestCommand unshare() throws IOException {
    TestCommand command = here.command("unshare", "--mount-proc", "--pid", "--kill-child");
    return here.user().isRoot() ? command : command.with("--map-current-user", "--keep-caps");
  }

  /** Returns a command that runs inside, as a child of the process that is started. */
  TestCommand command(String... arguments) throws IOException {
    TestCommand command =
        here.command("nsenter", "--target=" + init.pid(), "--mount", "--pid", "--wd");
    if (!here.user().isRoot()) {
      command.with("--user", "--preserve-credentials");
    }
    return command.with("--").with(arguments);
  }

  /** Mounts a tmpfs inside, and returns the path by which it is reached from outside. */
  Path mountTmpfs(Path folder, long bytes) throws IOException {
    OutputStream requests = unshare.process().getOutputStream();
    requests.write((bytes + " " + folder + "\n").getBytes(UTF_8));
    requests.flush();
    unshare.awaitOutput("mounted " + folder);
    return proc("root" + folder);
  }

  /** Returns the number that identifies the pid namespace. */
  long inode() {
    return inode;
  }

  /** Returns the processes whose parent has died, and their descendants. */
  Stream<ProcessHandle> orphans() {
    return init.descendants();
  }

  List<String> mounts() throws IOException {
    return Files.readAllLines(proc("mountinfo"));
  }

  private Path proc(String file) {
    return Path.of("/proc/" + init.pid(), file);
  }

  /** Kills every process inside. */
  @Override
  public void close() {
    init.destroyForcibly();
    unshare.await();
  }
}
