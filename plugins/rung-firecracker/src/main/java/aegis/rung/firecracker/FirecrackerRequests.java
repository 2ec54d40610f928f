package aegis.rung.firecracker;

import aegis.vm.GuestSize;
import aegis.vm.VmResources;
import aegis.vm.Vmm;
import java.util.List;
import java.util.Map;

/**
 * Every request that Aegis sends to Firecracker's API. Paths are those inside the monitor's jail.
 */
final class FirecrackerRequests {
  static final String STATE = "state";
  static final String MEMORY = "memory";

  /** The lowest vsock context ID that a guest may have. */
  private static final int GUEST_CID = 3;

  record Request(String method, String path, Map<String, Object> body) {}

  private FirecrackerRequests() {}

  static List<Request> boot(GuestSize size) {
    String arguments =
        Vmm.Transport.VSOCK.kernelArguments() + " reboot=k i8042.noaux i8042.nomux i8042.dumbkbd";
    return List.of(
        put(
            "/machine-config",
            Map.of(
                "vcpu_count",
                size.processors(),
                "mem_size_mib",
                size.mebibytes(),
                "track_dirty_pages",
                true)),
        put(
            "/boot-source",
            Map.of(
                "kernel_image_path",
                "/kernel",
                "initrd_path",
                "/initramfs",
                "boot_args",
                arguments)),
        put(
            "/vsock",
            Map.of(
                "guest_cid", GUEST_CID, "uds_path", VmResources.SOCKETS + "/" + VmResources.LINK)),
        put("/actions", Map.of("action_type", "InstanceStart")));
  }

  /**
   * The first diff snapshot after a boot is complete, and its file is sparse where memory is
   * untouched.
   */
  static List<Request> save() {
    return List.of(
        new Request("PATCH", "/vm", Map.of("state", "Paused")),
        put(
            "/snapshot/create",
            Map.of(
                "snapshot_type",
                "Diff",
                "snapshot_path",
                VmResources.SOCKETS + "/" + STATE,
                "mem_file_path",
                VmResources.SOCKETS + "/" + MEMORY)));
  }

  static List<Request> restore() {
    return List.of(
        put(
            "/snapshot/load",
            Map.of(
                "snapshot_path",
                "/" + STATE,
                "mem_backend",
                Map.of("backend_type", "File", "backend_path", "/" + MEMORY),
                "resume_vm",
                true)));
  }

  private static Request put(String path, Map<String, Object> body) {
    return new Request("PUT", path, body);
  }
}
