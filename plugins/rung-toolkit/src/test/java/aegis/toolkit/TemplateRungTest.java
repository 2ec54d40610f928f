package aegis.toolkit;

import aegis.spi.Rung;
import aegis.template.BubblewrapRung;
import aegis.testing.LinuxRungContract;

class TemplateRungTest extends LinuxRungContract {
  @Override
  protected Rung rung() {
    return new BubblewrapRung();
  }
}
