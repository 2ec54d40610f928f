package aegis.vm;

import aegis.init.GuardProcess;
import aegis.spi.RungException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * A virtual machine monitor. This interface covers everything that differs between the VM rungs.
 */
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
          // Without overcommit, allocating more than the guest has would fail. On the other rungs
          // the tool is killed at its limit instead.
          + " sysctl.vm.overcommit_memory=1"
          // The mitigations would only protect the guest's kernel from the tool. The host trusts
          // neither.
          + " mitigations=off aegis_link="
          + name().toLowerCase(Locale.ROOT);
    }
  }

  /** A machine that was booted, and in which no tool has run. */
  interface BootedGuest {
    GuardProcess guard();

    /** Writes a snapshot into a folder. The machine cannot be used afterwards. */
    void save(Path folder) throws IOException;
  }

  Transport transport();

  /** Returns whether the monitor needs the kernel as an uncompressed ELF instead of a bzImage. */
  boolean needsElfKernel();

  /**
   * Returns a cache key for the properties of the monitor and the host that a snapshot depends on.
   */
  String identity() throws IOException;

  /** Boots the {@code kernel} and {@code initramfs} of a folder. */
  BootedGuest boot(Path image, VmResources resources) throws IOException, RungException;

  GuardProcess restore(Path snapshot, VmResources resources) throws IOException, RungException;

  /** Returns the cause and the fix, if a dead monitor's exit status indicates a known fault. */
  default Optional<RungException> explainExit(GuardProcess monitor) {
    return Optional.empty();
  }
}
