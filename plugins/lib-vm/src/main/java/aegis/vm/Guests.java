package aegis.vm;

import aegis.api.Limits;
import aegis.init.Guard;
import aegis.init.Holdings;
import aegis.init.PackedProgram;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** The images and snapshots for one monitor and one kernel, made when they are first needed. */
record Guests(Vmm vmm, GuestKernel kernel, RungContext context) {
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
    return Cache.folder(context, "image", this::imageKey, this::writeImage);
  }

  private void writeImage(Path folder) throws IOException, RungException {
    context.progress("packing a guest from " + kernel.image() + ", once");
    byte[] shipped = Files.readAllBytes(kernel.image());
    Files.write(folder.resolve("kernel"), vmm.needsElfKernel() ? BootImage.elf(shipped) : shipped);
    Cpio initramfs =
        new Cpio().file("init", Files.readAllBytes(PackedProgram.init(context).file()));
    initramfs.folder("modules");
    int number = 100;
    for (Map.Entry<String, byte[]> module :
        new Modules(kernel.modules()).inLoadingOrder(vmm.transport().modules()).entrySet()) {
      initramfs.file("modules/" + number++ + "-" + module.getKey(), module.getValue());
    }
    Files.write(folder.resolve("initramfs"), initramfs.finish());
  }

  Path snapshot(Shape shape) throws RungException {
    return Cache.folder(
        context,
        "snapshot",
        () ->
            String.join(
                " ",
                imageKey(),
                vmm.identity(),
                shape.toString(),
                vmm.transport().kernelArguments()),
        folder -> writeSnapshot(shape, folder));
  }

  private void writeSnapshot(Shape shape, Path folder) throws IOException, RungException {
    Path image = image();
    context.progress("booting a guest of " + shape.mebibytes() + " MiB to take its snapshot, once");
    try (Holdings holdings = new Holdings()) {
      Site site = new Site(shape, Limits.unset(), context, holdings);
      Machine.Berth berth = Machine.Berth.at(site, SandboxSpec.builder().build(), context);
      Vmm.Booted booted = vmm.boot(image, site);
      Guard monitor = booted.guard();
      Machine.await(berth, monitor, context);
      context.progress("");
      try {
        booted.save(folder);
      } catch (ProtocolException hungUp) {
        monitor.awaitDeath();
        throw new IOException("the monitor ended (" + monitor.complaint() + ")", hungUp);
      }
    }
  }
}
