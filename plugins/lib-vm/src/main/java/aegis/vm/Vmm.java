package aegis.vm;

import aegis.init.GuardProcess;
import aegis.spi.RungException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** A virtual machine monitor: all in which the VM rungs differ. */
public interface Vmm {
  /** How a guest reaches the host. Either way it has two streams, and no other device. */
  enum Transport {
    SERIAL("virtio_console"),
    VSOCK("vmw_vsock_virtio_transport");

    private final String driver;

    Transport(String driver) {
      this.driver = driver;
    }

    List<String> modules() {
      return List.of("virtio_mmio", driver, "fuse");
    }

    /** Returns the kernel's command line. It boots quietly, and ends the VM if it panics. */
    public String kernelArguments() {
      return "console=ttyS0 quiet panic=-1 pci=off audit=0 cryptomgr.notests init_on_alloc=0"
          // Otherwise a request for more than the guest has would fail, where a larger host kills.
          + " sysctl.vm.overcommit_memory=1"
          // These shield the guest's kernel from the tool. The host trusts neither.
          + " mitigations=off aegis_link="
          + name().toLowerCase(Locale.ROOT);
    }
  }

  /** A machine that was booted, and in which no tool has run. */
  interface Booted {
    GuardProcess guard();

    /** Writes its snapshot into a folder. The machine is of no use afterwards. */
    void save(Path folder) throws IOException;
  }

  Transport transport();

  /** Tells whether the monitor takes the kernel as an ELF, and not as a distribution ships it. */
  boolean needsElfKernel();

  /** Returns all about the monitor and this host that a snapshot depends on. */
  String identity() throws IOException;

  /** Boots the {@code kernel} and {@code initramfs} of a folder. */
  Booted boot(Path image, VmResources site) throws IOException, RungException;

  GuardProcess restore(Path snapshot, VmResources site) throws IOException, RungException;

  /** Returns the cause and the fix, if the exit status of a dead monitor tells them. */
  default Optional<RungException> explainExit(GuardProcess monitor) {
    return Optional.empty();
  }
}
