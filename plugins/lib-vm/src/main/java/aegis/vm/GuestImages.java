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
  /** Starts a machine from a snapshot, and frees it. */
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
    byte[] shipped = Files.readAllBytes(kernel.image());
    Files.write(folder.resolve("kernel"), vmm.needsElfKernel() ? BzImage.elf(shipped) : shipped);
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

  private GuestCache.Key snapshotKey(GuestSize shape) {
    return () -> monitorKey() + " " + shape;
  }

  boolean hasSnapshot(GuestSize shape) throws RungException {
    return GuestCache.isWhole(GuestCache.path(context, SNAPSHOT, snapshotKey(shape)));
  }

  Path snapshot(GuestSize shape) throws RungException {
    return GuestCache.folder(
        context, SNAPSHOT, snapshotKey(shape), folder -> writeSnapshot(shape, folder));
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
    GuestCache.discard(GuestCache.path(context, RESTORE_RECORD, this::monitorKey));
  }

  private void writeSnapshot(GuestSize shape, Path folder) throws IOException, RungException {
    Path image = image();
    context.progress("booting a guest of " + shape.mebibytes() + " MiB to take its snapshot, once");
    try (SandboxResources holdings = new SandboxResources()) {
      VmResources site = new VmResources(shape, Limits.unset(), context, holdings);
      VirtualMachine.Berth berth =
          VirtualMachine.Berth.at(site, SandboxSpec.builder().build(), context);
      try {
        bootAndSave(image, berth, folder);
      } catch (IOException e) {
        site.checkMonitorExit(vmm);
        throw e;
      }
    }
  }

  private void bootAndSave(Path image, VirtualMachine.Berth berth, Path folder)
      throws IOException, RungException {
    Vmm.Booted booted = vmm.boot(image, berth.site());
    GuardProcess monitor = booted.guard();
    VirtualMachine.await(berth, monitor, vmm, context);
    context.progress("");
    try {
      booted.save(folder);
    } catch (ProtocolException hungUp) {
      berth.site().checkMonitorExit(vmm);
      throw new IOException("the monitor ended (" + monitor.complaint() + ")", hungUp);
    }
  }
}
