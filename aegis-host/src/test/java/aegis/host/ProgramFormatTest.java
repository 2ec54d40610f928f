package aegis.host;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.spi.FileGrant;
import aegis.spi.Probe;
import aegis.spi.Rung;
import aegis.spi.RungContext;
import aegis.spi.RungDescriptor;
import aegis.spi.RungException;
import aegis.spi.Sandbox;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A rung whose programs are not native files. */
class ProgramFormatTest extends HostFixture {
  private final Rung interpreter =
      new Rung() {
        @Override
        public RungDescriptor descriptor() {
          return RungDescriptor.builder("lua", "an interpreter").programFormat("lua").build();
        }

        @Override
        public Probe probe(RungContext context) {
          return Probe.usable();
        }

        @Override
        public Sandbox prepare(SandboxSpec spec, RungContext context) throws RungException {
          throw new RungException("this rung is only checked", "");
        }
      };

  @Test
  void itsProgramNeedsNoRunBitAndIsAllThatTheRungIsShown() throws IOException {
    Path program = file("tool.lua", "#!/no/such/interpreter\r\n");

    for (String name : List.of("tool.lua", "./tool.lua", program.toString())) {
      assertThat(check(tool(name).rung("lua"), interpreter).files())
          .containsExactly(FileGrant.read(program.toString(), false));
    }
    assertThat(refusal(tool("./tool.lua"))).contains("is not executable");
  }

  @Test
  void aNativeProgramIsRefusedOrGoesToTheNextRung() {
    for (String name : List.of("cat", "/bin/cat")) {
      assertThat(refusal(tool(name).rung("lua"), interpreter))
          .contains("runs lua programs", name + " is a native one");
      ToolReport report = check(tool(name).rung("lua", "unconfined"), interpreter);
      assertThat(report.rung().orElseThrow().descriptor().name()).isEqualTo("unconfined");
    }
  }

  @Test
  void aMissingFileAndAFolderAreRefused() throws IOException {
    folder("folder");

    assertThat(refusal(tool("absent.lua").rung("lua"), interpreter)).contains("does not exist");
    assertThat(refusal(tool("folder").rung("lua"), interpreter)).contains("is not a file");
  }
}
