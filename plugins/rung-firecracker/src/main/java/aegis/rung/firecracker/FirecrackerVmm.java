package aegis.rung.firecracker;

import aegis.init.GuardProcess;
import aegis.init.HelperJail;
import aegis.spi.RungException;
import aegis.vm.HostHardware;
import aegis.vm.SocketStreams;
import aegis.vm.VmResources;
import aegis.vm.Vmm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;

/** The Firecracker monitor, with a vsock and a console. */
record FirecrackerVmm(Path program, Optional<Path> jailer) implements Vmm {
  private static final String API = "api";

  /**
   * The start of a range of user IDs that no distribution assigns. Each machine gets a random ID in
   * it.
   */
  private static final int FIRST_USER = 0x7000_0000;

  private static final int USER_COUNT = 1 << 24;

  /** Firecracker's exit code after its filter has trapped a system call. */
  private static final int EXIT_BAD_SYSCALL = 148;

  @Override
  public Transport transport() {
    return Transport.VSOCK;
  }

  @Override
  public boolean needsElfKernel() {
    return true;
  }

  @Override
  public String identity() throws IOException {
    return HostHardware.fileStamp(program) + jailer + HostHardware.current().identity();
  }

  @Override
  public BootedGuest boot(Path image, VmResources resources) throws IOException, RungException {
    GuardProcess guard = start(resources, image, "kernel", "initramfs");
    FirecrackerApi api = new FirecrackerApi(resources.connect(API, guard));
    api.send(FirecrackerRequests.boot(resources.size()));
    return new BootedGuest() {
      @Override
      public GuardProcess guard() {
        return guard;
      }

      @Override
      public void save(Path folder) throws IOException {
        api.send(FirecrackerRequests.save());
        for (String name : List.of(FirecrackerRequests.STATE, FirecrackerRequests.MEMORY)) {
          Files.setOwner(
              Files.move(resources.sockets().resolve(name), folder.resolve(name)),
              Files.getOwner(folder));
        }
      }
    };
  }

  @Override
  public GuardProcess restore(Path snapshot, VmResources resources)
      throws IOException, RungException {
    GuardProcess guard =
        start(resources, snapshot, FirecrackerRequests.STATE, FirecrackerRequests.MEMORY);
    try (SocketStreams socket = resources.connect(API, guard)) {
      new FirecrackerApi(socket).send(FirecrackerRequests.restore());
    }
    return guard;
  }

  @Override
  public Optional<RungException> explainExit(GuardProcess monitor) {
    if (monitor.status() != EXIT_BAD_SYSCALL) {
      return Optional.empty();
    }
    return Optional.of(
        new RungException(
            program
                + " made a system call that its own seccomp filter forbids ("
                + monitor.complaint()
                + ")",
            "The filter fits only the toolchain of Firecracker's own releases. Use a release from "
                + FirecrackerPrograms.RELEASES
                + ", or report the system call there if this is one"));
  }

  private GuardProcess start(VmResources resources, Path folder, String... files)
      throws IOException, RungException {
    List<String> command = new ArrayList<>();
    HelperJail jail;
    if (jailer.isPresent()) {
      String id = "aegis";
      String user = Integer.toString(FIRST_USER + ThreadLocalRandom.current().nextInt(USER_COUNT));
      Path base = resources.scratch().toRealPath();
      // The jailer derives this path for its root from the arguments below.
      Path root = base.resolve(program.toFile().getName()).resolve(id).resolve("root");
      jail = HelperJail.forJailer(Files.createDirectories(root));
      Collections.addAll(
          command, jailer.get().toString(), "--id", id, "--uid", user, "--gid", user);
      Collections.addAll(
          command, "--exec-file", program.toString(), "--chroot-base-dir", base.toString(), "--");
    } else {
      jail = HelperJail.create().program(program).device(HostHardware.KVM);
      command.add(program.toString());
    }
    for (String name : files) {
      jail.read("/" + name, folder.resolve(name));
    }
    Collections.addAll(command, "--api-sock", VmResources.SOCKETS + "/" + API, "--level", "Error");
    return resources.start(jail, command);
  }

  @Override
  public String toString() {
    return program + jailer.map(path -> " under " + path).orElse(" in the process rung's jail");
  }
}
