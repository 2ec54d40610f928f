package aegis.spi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RungDescriptorTest {
  @ParameterizedTest
  @ValueSource(strings = {"", "gVisor", "my_rung", "-a", "a-", "a--b", "4x", "a b"})
  void aNameThatAConfigCouldNotSpellIsRefused(String name) {
    assertThatThrownBy(() -> RungDescriptor.builder(name, "")).hasMessageContaining("rung name");
    assertThatThrownBy(() -> RungDescriptor.builder("a", "").option(name, ""))
        .hasMessageContaining("option name");
  }

  @Test
  void aDescriptorDoesNotFollowItsBuilder() {
    RungDescriptor.Builder builder = RungDescriptor.builder("sel4", "").features(Feature.SIGNALS);
    RungDescriptor descriptor = builder.build();

    builder.features(Feature.IMAGES).option("late", "");

    assertThat(descriptor.features()).containsExactly(Feature.SIGNALS);
    assertThat(descriptor.options()).isEmpty();
    assertThat(descriptor.provenance()).isEqualTo("isolated-sel4");
  }

  @Test
  void theListOfFeaturesLeavesNoneOut() {
    assertThat(Feature.all()).doesNotHaveDuplicates().hasSameSizeAs(Feature.class.getFields());
  }
}
