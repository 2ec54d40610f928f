package aegis.images.unpack;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.images.format.ImageException;
import org.junit.jupiter.api.Test;

class UnpackBudgetTest {
  @Test
  void filesAndBytesAreCountedTogetherUpToTheirLimits() throws ImageException {
    UnpackBudget few = new UnpackBudget(10, 2);
    few.addEntry(5);
    few.addEntry(5);
    assertThatThrownBy(() -> few.addEntry(0)).hasMessageContaining("more than 2 files");

    UnpackBudget small = new UnpackBudget(10, 100);
    small.addEntry(5);
    for (long size : new long[] {6, -1, Long.MAX_VALUE}) {
      assertThatThrownBy(() -> small.addEntry(size)).hasMessageContaining("unpacks to more than");
    }
  }
}
