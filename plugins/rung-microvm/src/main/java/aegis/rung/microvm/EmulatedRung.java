package aegis.rung.microvm;

import aegis.spi.RungContext;
import aegis.spi.RungDescriptor;
import aegis.spi.RungException;
import aegis.vm.VmRung;
import aegis.vm.Vmm;

/**
 * A QEMU microVM under software emulation, which the QEMU project does not treat as a security
 * boundary.
 */
public final class EmulatedRung extends VmRung {
  @Override
  public RungDescriptor descriptor() {
    return describe("microvm-emulated", "a QEMU microVM by software emulation, in a jail")
        .assurance("tested; trusts QEMU's emulator, which is not hardened, or else its jail")
        .option(QemuVmm.OPTION, QemuVmm.OPTION_HELP)
        .build();
  }

  @Override
  protected Vmm vmm(RungContext context) throws RungException {
    return QemuVmm.find(context, false);
  }
}
