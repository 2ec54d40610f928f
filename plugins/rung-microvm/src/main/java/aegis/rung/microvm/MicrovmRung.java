package aegis.rung.microvm;

import aegis.spi.RungContext;
import aegis.spi.RungDescriptor;
import aegis.spi.RungException;
import aegis.vm.HostHardware;
import aegis.vm.VmRung;
import aegis.vm.Vmm;

/** A QEMU microVM under KVM. */
public final class MicrovmRung extends VmRung {
  @Override
  public RungDescriptor descriptor() {
    return describe("microvm", "a QEMU microVM under KVM, in a jail")
        .assurance("tested; trusts KVM, and QEMU or else its jail")
        .option(QemuVmm.OPTION, QemuVmm.OPTION_HELP)
        .build();
  }

  @Override
  protected Vmm vmm(RungContext context) throws RungException {
    HostHardware.current().requireKvm();
    return QemuVmm.find(context, true);
  }
}
