package aegis.rung.container;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ImageMountsTest {
  @Test
  void aCommaOrAQuoteInAPathCannotAddAMountOption() {
    assertThat(ImageMounts.bind("/a,readonly=false", "/b\"c", false))
        .isEqualTo("--mount=type=bind,readonly,\"source=/a,readonly=false\",\"target=/b\"\"c\"");
  }

  @Test
  void aWritableGrantIsNotMountedReadOnly() {
    assertThat(ImageMounts.bind("/a", "/a", true))
        .isEqualTo("--mount=type=bind,\"source=/a\",\"target=/a\"");
  }
}
