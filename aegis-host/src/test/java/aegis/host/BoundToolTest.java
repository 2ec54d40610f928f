package aegis.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.api.Grant;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.host.config.Tool;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A tool that is bound for another process. */
class BoundToolTest extends HostFixture {
  @Test
  void itUsesThatProcesssPathVariablesAndFolder() throws IOException {
    folder("bin");
    file("settings", "");
    Aegis host = start(builder().rung(rung).protect(Path.of("settings")));
    Tool tool = tool("sh", "-c", "echo $GIVEN").write(work).envFromHost("GIVEN", "GIVEN").build();

    try (BoundTool bound =
        host.bind(tool, work, Map.of("PATH", work + "/bin", "GIVEN", "theirs"))) {
      assertThat(bound.grant().capability().invoke(Request.empty()).stdoutText())
          .isEqualTo("theirs\n");
      assertThat(bound.report().searchPath()).startsWith(work + "/bin:");
      assertThat(granted(rung.specs.get(0))).contains("read work/settings");
    }
    assertThatThrownBy(
            () -> host.bind(tool("true").envFromHost("PATH", "PATH").build(), work, Map.of()))
        .hasMessageContaining("PATH is not set");
  }

  @Test
  void itIsCurrentUntilItsDefinitionItsLinksOrItsValuesChangeOrItIsRevoked() throws IOException {
    Aegis host = host();
    Path link = link("link", folder("one").toString());
    Tool tool = tool("true").read(link).envFromHost("A", "A").build();
    Map<String, String> variables = Map.of("A", "1");
    BoundTool bound = host.bind(tool, work, variables);

    assertThat(bound.isCurrent(tool, Map.of("A", "1", "UNUSED", "2"))).isTrue();
    assertThat(bound.isCurrent(tool, Map.of("A", "2"))).isFalse();
    assertThat(bound.isCurrent(tool("true").envFromHost("A", "A").build(), variables)).isFalse();
    Files.delete(link);
    link("link", folder("two").toString());
    assertThat(bound.isCurrent(tool, variables)).isFalse();

    BoundTool again = host.bind(tool, work, variables);
    host.revoke("sample");
    assertThat(again.isCurrent(tool, variables)).isFalse();
  }

  @Test
  void revokingOneGrantLeavesTheOthersAndClosingSeversAll() {
    BoundTool bound = host().bind(tool("true").build(), work, Map.of());
    Grant first = bound.grant();
    Grant second = bound.grant();

    first.revoke();
    assertThat(second.capability().invoke(Request.empty())).isInstanceOf(Outcome.Completed.class);
    bound.close();
    assertThat(second.capability().invoke(Request.empty())).isInstanceOf(Outcome.Severed.class);
  }
}
