package aegis.host.config;

import static org.assertj.core.api.Assertions.assertThat;

import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;

class WorkspaceSettingsTest {
  @Test
  void aWorkspaceNeedsNoCommandAndHasItsOwnLimits() {
    Tool tool =
        Configs.parse(
                "tools: {dev: {workspace: true, stage: src, publish: [3000, '0:80'], limits: {disk:"
                    + " 2GiB, idle: none}}}")
            .tool("dev");

    assertThat(tool.workspace().isWorkspace()).isTrue();
    assertThat(tool.workspace().staged()).containsExactly(tool.directory().resolve("src"));
    assertThat(tool.workspace().published()).hasToString("[3000:3000, 0:80]");
    assertThat(tool.workspace().disk()).hasValue(2L << 30);
    assertThat(tool.workspace().idle()).isEmpty();
    assertThat(tool.label().taints()).contains("network");
  }

  @Property(seed = "16")
  void aPortIsReadAsItIsWrittenOrRefusedWithTheForm(
      @ForAll @Chars({'0', '1', '6', '9', ':', '-', '.', '\u0663'}) @StringLength(max = 12)
          String text) {
    try {
      PublishedPort port = PublishedPort.parse(text);
      assertThat(port.port()).isBetween(1, 65535);
      assertThat(port.hostPort()).isBetween(0, 65535);
      assertThat(PublishedPort.parse(port.toString())).isEqualTo(port);
    } catch (ConfigException refused) {
      assertThat(refused).hasMessageContaining("HOST_PORT:PORT");
    }
  }
}
