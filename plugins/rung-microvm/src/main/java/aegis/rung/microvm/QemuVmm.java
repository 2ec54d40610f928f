package aegis.rung.microvm;

import aegis.init.GuardProcess;
import aegis.init.HelperJail;
import aegis.init.InitProtocol;
import aegis.init.RungPrograms;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import aegis.vm.GuestSize;
import aegis.vm.HostHardware;
import aegis.vm.VmResources;
import aegis.vm.Vmm;
import java.io.IOException;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * QEMU's microvm machine, with two virtio ports and a console. A snapshot is a migration stream,
 * because a clone needs only read access to that. RAM mapped from a file would have to be opened
 * for writing.
 *
 * @param cpuFlags the flags that select the accelerator and the CPU model
 */
record QemuVmm(Path program, boolean kvm, List<String> cpuFlags, String kernelArguments)
    implements Vmm {
  static final String OPTION = "qemu";
  static final String OPTION_HELP = "qemu-system-x86_64, by name or path";

  private static final String QMP_SOCKET = "control";
  private static final String STATE = "state";
  private static final String STATE_IN_JAIL = "/" + STATE;

  /** The file of a snapshot that holds the major version of the QEMU that made it. */
  private static final String MAJOR_VERSION = "qemu-major-version";

  /**
   * QEMU has {@code file:} from 8.2. It deprecates {@code fd:} for a file in 9.1; 11 refuses it.
   */
  private static final int MIN_MAJOR_VERSION_FOR_FILE_URI = 9;

  static QemuVmm find(RungContext context, boolean kvm) throws RungException {
    Path program = RungPrograms.findReal(context, OPTION, "qemu-system-x86", "qemu-system-x86_64");
    String arguments = Transport.SERIAL.kernelArguments() + " reboot=t";
    if (kvm) {
      return new QemuVmm(program, true, List.of("-accel", "kvm", "-cpu", "host"), arguments);
    }
    // The guest's time-stamp counter is the host's, but under emulation the guest cannot measure
    // its rate.
    return new QemuVmm(
        program,
        false,
        List.of("-accel", "tcg,tb-size=128", "-cpu", "max,la57=off"),
        arguments + " tsc=reliable tsc_early_khz=" + HostHardware.current().tscKilohertz());
  }

  @Override
  public Transport transport() {
    return Transport.SERIAL;
  }

  @Override
  public boolean needsElfKernel() {
    return false;
  }

  @Override
  public String identity() throws IOException {
    return "snapshot format 2 "
        + HostHardware.fileStamp(program)
        + cpuFlags
        + kernelArguments
        + (kvm ? HostHardware.current().identity() : "");
  }

  @Override
  public String toString() {
    return program + " in the process rung's jail";
  }

  @Override
  public BootedGuest boot(Path image, VmResources resources) throws IOException, RungException {
    ServerSocketChannel qmpListener = resources.listen(QMP_SOCKET);
    ServerSocketChannel stateListener = resources.listen(STATE);
    HelperJail jail =
        jail()
            .read("/kernel", image.resolve("kernel"))
            .read("/initramfs", image.resolve("initramfs"));
    GuardProcess guard = resources.start(jail, bootCommand(resources.size()));
    return new BootedGuest() {
      @Override
      public GuardProcess guard() {
        return guard;
      }

      /** The guest is left running, so that each clone starts to run as soon as it is loaded. */
      @Override
      public void save(Path folder) throws IOException {
        QmpClient qmp = new QmpClient(resources.accept(qmpListener));
        Files.writeString(folder.resolve(MAJOR_VERSION), Integer.toString(qmp.majorVersion()));
        qmp.migrate(VmResources.SOCKETS + "/" + STATE);
        Files.copy(resources.accept(stateListener).in(), folder.resolve(STATE));
        qmp.awaitMigration();
      }
    };
  }

  @Override
  public GuardProcess restore(Path snapshot, VmResources resources)
      throws IOException, RungException {
    HelperJail jail = jail().read(STATE_IN_JAIL, snapshot.resolve(STATE));
    boolean byFileUri = takesFileUri(snapshot);
    return resources.start(
        byFileUri ? jail : jail.passFile(STATE_IN_JAIL),
        restoreCommand(resources.size(), byFileUri));
  }

  /**
   * Reads the version from the snapshot. Only the QEMU that made a snapshot restores it, so QEMU
   * need not be asked on each call.
   */
  static boolean takesFileUri(Path snapshot) throws IOException {
    try {
      return Integer.parseInt(Files.readString(snapshot.resolve(MAJOR_VERSION)))
          >= MIN_MAJOR_VERSION_FOR_FILE_URI;
    } catch (NumberFormatException e) {
      throw new IOException("the snapshot's record of QEMU's version is damaged", e);
    }
  }

  private HelperJail jail() throws IOException {
    HelperJail jail = HelperJail.create().program(program, "lib", "lib64", "share/qemu");
    return kvm ? jail.device(HostHardware.KVM) : jail;
  }

  private static String socket(String name) {
    return "socket,id=" + name + ",path=" + VmResources.SOCKETS + "/" + name;
  }

  /** Returns the command that boots a guest, with a QMP socket for taking its snapshot. */
  List<String> bootCommand(GuestSize size) {
    List<String> command = machineCommand(size);
    Collections.addAll(command, "-kernel", "/kernel", "-initrd", "/initramfs");
    Collections.addAll(command, "-append", kernelArguments);
    Collections.addAll(command, "-chardev", socket(QMP_SOCKET), "-qmp", "chardev:" + QMP_SOCKET);
    return command;
  }

  /** Returns the command that restores a snapshot, from its path or else from descriptor 3. */
  List<String> restoreCommand(GuestSize size, boolean byFileUri) {
    List<String> command = machineCommand(size);
    Collections.addAll(command, "-incoming", byFileUri ? "file:" + STATE_IN_JAIL : "fd:3");
    return command;
  }

  /** Returns the arguments that define the hardware, which a boot and a restore must share. */
  private List<String> machineCommand(GuestSize size) {
    List<String> command = new ArrayList<>(List.of(program.toString()));
    command.addAll(cpuFlags);
    Collections.addAll(command, "-nodefaults", "-no-user-config", "-no-reboot", "-display", "none");
    Collections.addAll(
        command, "-machine", "microvm,acpi=on,rtc=on,mem-merge=off,dump-guest-core=off");
    Collections.addAll(command, "-m", size.mebibytes() + "M", "-smp", "" + size.processors());
    Collections.addAll(command, "-serial", "stdio", "-device", "virtio-serial-device,max_ports=3");
    addPort(command, VmResources.CHANNEL, InitProtocol.CHANNEL_PORT);
    addPort(command, VmResources.FILES, InitProtocol.FILES_PORT);
    return command;
  }

  private static void addPort(List<String> command, String link, int number) {
    Collections.addAll(command, "-chardev", socket(link));
    Collections.addAll(command, "-device", "virtserialport,chardev=" + link + ",nr=" + number);
  }
}
