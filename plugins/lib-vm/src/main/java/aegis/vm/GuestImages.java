package aegis.vm;

import aegis.api.Limits;
import aegis.init.GuardProcess;
import aegis.init.PackedProgram;
import aegis.init.SandboxResources;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** The images and snapshots for one monitor and one kernel, made when they are first needed. */
record GuestImages(Vmm vmm, GuestKernel kernel, RungContext context) {
  /** Restores a machine from a snapshot and closes it, to check that restoring works. */
  interface TrialRestore {
    void run() throws RungException;
  }

  private static final String SNAPSHOT = "snapshot";
  private static final String RESTORE_RECORD = "restore-record";

  private String imageKey() throws IOException, RungException {
    return String.join(
        " ",
        kernel.fingerprint(),
        PackedProgram.init(context).file().toFile().getName(),
        vmm.transport().modules().toString(),
        Boolean.toString(vmm.needsElfKernel()));
  }

  /** Returns a folder with {@code kernel} and {@code initramfs}. */
  Path image() throws RungException {
    return GuestCache.folder(context, "image", this::imageKey, this::writeImage);
  }

  private void writeImage(Path folder) throws IOException, RungException {
    context.progress("packing a guest from " + kernel.image() + ", once");
    byte[] kernelBytes = Files.readAllBytes(kernel.image());
    Files.write(
        folder.resolve("kernel"), vmm.needsElfKernel() ? BzImage.elf(kernelBytes) : kernelBytes);
    CpioWriter initramfs =
        new CpioWriter().file("init", Files.readAllBytes(PackedProgram.init(context).file()));
    initramfs.folder("modules");
    int number = 100;
    for (Map.Entry<String, byte[]> module :
        new KernelModules(kernel.modules()).inLoadingOrder(vmm.transport().modules()).entrySet()) {
      initramfs.file("modules/" + number++ + "-" + module.getKey(), module.getValue());
    }
    Files.write(folder.resolve("initramfs"), initramfs.finish());
  }

  private String monitorKey() throws IOException, RungException {
    return String.join(" ", imageKey(), vmm.identity(), vmm.transport().kernelArguments());
  }

  private GuestCache.Key snapshotKey(GuestSize size) {
    return () -> monitorKey() + " " + size;
  }

  boolean hasSnapshot(GuestSize size) throws RungException {
    return GuestCache.isComplete(GuestCache.path(context, SNAPSHOT, snapshotKey(size)));
  }

  Path snapshot(GuestSize size) throws RungException {
    return GuestCache.folder(
        context, SNAPSHOT, snapshotKey(size), folder -> writeSnapshot(size, folder));
  }

  /** Runs the trial, unless one has passed with this monitor and no restore has failed since. */
  void requireRestore(TrialRestore trial) throws RungException {
    GuestCache.folder(
        context,
        RESTORE_RECORD,
        this::monitorKey,
        folder -> {
          trial.run();
          Files.createFile(folder.resolve("passed"));
        });
  }

  /** Makes the next {@link #requireRestore} run its trial. */
  void forgetRestore() throws RungException {
    GuestCache.invalidate(GuestCache.path(context, RESTORE_RECORD, this::monitorKey));
  }

  private void writeSnapshot(GuestSize size, Path folder) throws IOException, RungException {
    Path image = image();
    context.progress("booting a guest of " + size.mebibytes() + " MiB to take its snapshot, once");
    try (SandboxResources sandboxResources = new SandboxResources()) {
      VmResources resources = new VmResources(size, Limits.unset(), context, sandboxResources);
      VirtualMachine.Endpoints endpoints =
          VirtualMachine.Endpoints.open(resources, SandboxSpec.builder().build(), context);
      try {
        bootAndSave(image, endpoints, folder);
      } catch (IOException e) {
        resources.checkMonitorExit(vmm);
        throw e;
      }
    }
  }

  private void bootAndSave(Path image, VirtualMachine.Endpoints endpoints, Path folder)
      throws IOException, RungException {
    Vmm.BootedGuest booted = vmm.boot(image, endpoints.resources());
    GuardProcess monitor = booted.guard();
    VirtualMachine.await(endpoints, monitor, vmm, context);
    context.progress("");
    try {
      booted.save(folder);
    } catch (ProtocolException disconnected) {
      endpoints.resources().checkMonitorExit(vmm);
      throw new IOException("the monitor ended (" + monitor.complaint() + ")", disconnected);
    }
  }
}
