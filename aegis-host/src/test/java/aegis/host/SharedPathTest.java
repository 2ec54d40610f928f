package aegis.host;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.host.config.Tool;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The warnings on tags that are lost through a path which several tools are granted. */
class SharedPathTest extends HostFixture {
  private static Tool.Builder named(String name) {
    return Tool.builder(name).rung("unconfined").command("true");
  }

  @Test
  void allTheToolsOfOneFolderGetOneShortWarning() throws IOException {
    Path out = folder("out");
    List<Tool> tools = new ArrayList<>();
    for (int i = 0; i < 50; i++) {
      tools.add(named("t" + i).secrecy("s" + i).write(out).build());
    }

    List<ToolReport> reports = host().check(tools);

    assertThat(reports.get(0).warnings())
        .singleElement()
        .asString()
        .contains("tagged s0, s1, s2, s3, s4 and others", out.toString())
        .doesNotContain("t49");
    assertThat(reports).extracting(ToolReport::warnings).containsOnly(reports.get(0).warnings());
  }

  @Test
  void theOneToolThatLacksTheTagIsFoundAmongMany() throws IOException {
    Path out = folder("out");
    List<Tool> tools = new ArrayList<>();
    for (int i = 0; i < 20; i++) {
      tools.add(named("t" + i).secrecy("hr").write(out).build());
    }
    assertThat(host().check(tools)).allMatch(report -> report.warnings().isEmpty());
    tools.add(named("odd").read(folder("out/inner")).build());

    assertThat(host().check(tools).get(19).warnings())
        .singleElement()
        .asString()
        .contains("tagged hr can reach tool \"odd\" through");
  }

  @Test
  void aTaintReachesOnlyWhatItsToolCanWrite() throws IOException {
    Path out = folder("out");
    Path fixed = folder("out/fixed");
    List<Tool> tools = new ArrayList<>();
    tools.add(named("fetch").taint("web").write(out).read(fixed).build());
    for (int i = 0; i < 20; i++) {
      tools.add(named("t" + i).refuseTaint("web").read(fixed).build());
    }
    assertThat(host().check(tools).get(0).warnings()).isEmpty();
    tools.add(named("late").read(folder("out/open")).build());

    assertThat(host().check(tools).get(0).warnings())
        .singleElement()
        .asString()
        .contains("tainted web can reach tool \"late\" through");
  }

  @Test
  void aClearedTagIsLostOnlyToAnotherTool() throws IOException {
    Path out = folder("out");
    Tool source = named("source").cleared("hr").write(out).build();

    assertThat(host().check(List.of(source)).get(0).warnings()).isEmpty();
    assertThat(host().check(List.of(source, named("b").read(out).build())).get(0).warnings())
        .hasSize(1);
  }
}
