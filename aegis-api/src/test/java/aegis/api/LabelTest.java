package aegis.api;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.Test;

class LabelTest {
  @Test
  void aJoinHasTheTagsOfBothInOrder() {
    Label joined = Label.of(Set.of("hr"), Set.of("web")).join(Label.of(Set.of(), Set.of("mail")));

    assertThat(joined.secrecy()).containsExactly("hr");
    assertThat(joined.taints()).containsExactly("mail", "web");
    assertThat(joined.join(Label.empty())).isEqualTo(joined).hasSameHashCodeAs(joined);
  }

  @Test
  void aTagCannotBeTakenOff() {
    Set<String> tags = new HashSet<>(Set.of("hr"));
    Label label = Label.of(tags, tags);

    tags.clear();

    assertThat(label.secrecy()).containsExactly("hr").isUnmodifiable();
    assertThat(label.taints()).containsExactly("hr").isUnmodifiable();
  }
}
