package aegis.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.api.Limit;
import aegis.host.config.Config;
import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import aegis.spi.Feature;
import aegis.spi.FileGrant;
import aegis.spi.Probe;
import aegis.spi.Rung;
import aegis.spi.RungContext;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RungChoiceTest extends HostFixture {
  @Test
  void theFirstListedRungThatCanHoldTheToolIsTakenAndTheRestAreNotProbed() {
    UnconfinedRung broken = new UnconfinedRung("broken");
    broken.finding = () -> Probe.unusable("runsc is not on PATH", "Install it");
    UnconfinedRung weak = new UnconfinedRung("weak", Feature.CPU_LIMIT);
    UnconfinedRung last = new UnconfinedRung("last");
    Tool.Builder tool =
        tool("true").rung("absent", "Broken", "weak", "unconfined", "last").limit(Limit.CPUS, "1");

    ToolReport report = check(tool, broken, weak, last);

    assertThat(report.rung().orElseThrow().descriptor().name()).isEqualTo("unconfined");
    assertThat(report.notes())
        .satisfiesExactly(
            note -> assertThat(note).startsWith("rung \"absent\" is not installed"),
            note -> assertThat(note).endsWith("not usable: runsc is not on PATH. Install it"),
            note -> assertThat(note).startsWith("rung \"weak\" cannot enforce the cpus limit"));
    assertThat(last.probes).isEmpty();
  }

  @Test
  void aRungThatIsNotListedIsNeverTaken() {
    assertThat(refusal(tool("true").rung("absent", "unconfinde")))
        .startsWith("no listed rung can run the tool")
        .contains("\"absent\" is not installed", "Did you mean \"unconfined\"?");
    assertThat(rung.probes).isEmpty();
  }

  @Test
  void aLimitThatIsAskedForIsEnforcedOrRefusedAndADefaultIsDropped() {
    rung.finding = () -> Probe.usable().without(Feature.MEMORY_LIMIT, "No cgroup. Delegate one");

    assertThat(refusal(tool("true").limit(Limit.MEMORY, "1GiB")))
        .endsWith("cannot enforce the memory limit. No cgroup. Delegate one");
    assertThat(check(tool("true")).limits().memory()).isEmpty();
    assertThat(check(tool("true").limit(Limit.MEMORY, "none")).problem()).isEmpty();
    assertThat(host().rungs().get(0).features()).doesNotContain(Feature.MEMORY_LIMIT);
  }

  @Test
  void aRequiredFeatureMovesTheToolToItsNextRungOrHasItRefused() {
    for (Feature feature : Feature.all()) {
      Rung weak = new UnconfinedRung("weak", feature);
      Tool.Builder tool = tool("true").require(feature.name());

      assertThat(refusal(tool.rung("weak"), weak))
          .contains("cannot offer " + feature + ", which the tool requires");
    }
    Rung weak = new UnconfinedRung("weak", Feature.FILE_LOCKS);
    Tool.Builder tool = tool("true").rung("weak", "unconfined");
    assertThat(check(tool, weak).rung().orElseThrow().descriptor().name()).isEqualTo("weak");
    assertThat(check(tool.require("File_Locks"), weak).rung().orElseThrow().descriptor().name())
        .isEqualTo("unconfined");
  }

  @Test
  void aMisspeltFeatureGetsAdvice() {
    assertThatThrownBy(() -> tool("true").require("file-lock"))
        .isInstanceOf(ConfigException.class)
        .hasMessage("\"file-lock\" is not a feature. Did you mean \"file-locks\"?");
  }

  @Test
  void aToolWithFileGrantsIsToldWhereLocksDoNotHold() {
    Rung weak = new UnconfinedRung("weak", Feature.FILE_LOCKS);

    assertThat(check(tool("true").rung("weak").write(work), weak).notes())
        .singleElement()
        .asString()
        .contains("locks on granted files do not hold", "require file-locks");
    assertThat(check(tool("true").rung("weak"), weak).notes()).isEmpty();
    assertThat(check(tool("true").write(work)).notes()).isEmpty();
  }

  @Test
  void aReloadTakesAChangedRequirementAsAChangeOfTheTool() throws IOException {
    String config =
        "defaults: {rung: unconfined}\ntools: {a: {command: cat%s}, b: {command: cat}}\n";
    try (Toolbox toolbox = host().load(file("aegis.yaml", config.formatted("")))) {
      file("aegis.yaml", config.formatted(", require: [file-locks]"));

      assertThat(toolbox.refresh()).containsExactly("a");
    }
  }

  @Test
  void grantsNeedARungThatCanKeepThem() throws IOException {
    Rung fileless = new UnconfinedRung("fileless", Feature.FILE_GRANTS);
    Rung flat = new UnconfinedRung("flat", Feature.NESTED_GRANTS);

    assertThat(refusal(tool("true").rung("fileless").read(work), fileless))
        .contains("cannot grant files to read");
    assertThat(refusal(tool("true").rung("flat").write(work).read(folder(".git")), flat))
        .contains("cannot keep " + work + "/.git read-only");
    assertThat(check(tool("true").rung("flat").read(work).write(folder("out")), flat).problem())
        .isEmpty();
  }

  @Test
  void aRungWithoutSystemProgramsTakesOnlyAStaticProgramAndShowsNothingElse() throws IOException {
    Rung bare = new UnconfinedRung("bare", Feature.SYSTEM_PROGRAMS);
    script("x.sh", "#!/bin/sh\n");
    Path standalone = Files.write(script("standalone", ""), elfWithOneSegment(1));
    Files.write(script("linked", ""), elfWithOneSegment(3));

    for (String program : List.of("./x.sh", "./linked", "sh")) {
      assertThat(refusal(tool(program).rung("bare"), bare))
          .contains("not a statically linked program", "-linux-gnu-gcc -static");
    }
    assertThat(check(tool("sh").rung("bare", "unconfined"), bare).problem()).isEmpty();
    assertThat(check(tool("./standalone").rung("bare"), bare).files())
        .containsExactly(FileGrant.read(standalone.toString(), false));
  }

  private static byte[] elfWithOneSegment(int type) {
    return ByteBuffer.allocate(120)
        .order(ByteOrder.LITTLE_ENDIAN)
        .put(new byte[] {0x7F, 'E', 'L', 'F', 2, 1})
        .putChar(18, (char) (System.getProperty("os.arch").equals("aarch64") ? 183 : 62))
        .putLong(32, 64)
        .putChar(54, (char) 56)
        .putChar(56, (char) 1)
        .putInt(64, type)
        .array();
  }

  @Test
  void aRungIsProbedOnceForEachSetOfOptions() {
    Aegis host = host();
    for (String runtime : List.of("runc", "crun", "runc")) {
      host.grant(tool("true").option("unconfined", "runtime", runtime).build());
    }

    assertThat(rung.probes)
        .extracting(context -> context.option("runtime").orElseThrow())
        .containsExactly("runc", "crun");
  }

  @Test
  void aMisspeltOptionOrRungIsRefusedButOptionsOfAnAbsentRungAreLetBe() {
    assertThat(refusal(tool("true").option("unconfined", "runtme", "x")))
        .endsWith("has no option \"runtme\". Did you mean \"runtime\"?");
    assertThat(refusal(tool("true").option("unconfind", "runtime", "x")))
        .contains("Did you mean \"unconfined\"?");
    assertThat(check(tool("true").option("elsewhere", "any", "x")).problem()).isEmpty();
  }

  @Test
  void aProbeThatFailedIsTriedAgainAndOneThatSucceededIsKept() throws InterruptedException {
    rung.finding = () -> Probe.unusable("runsc is not on PATH", "Install it");
    Aegis host = host();
    List<Tool> tools = List.of(tool("true").build());
    assertThat(host.check(tools).get(0).problem()).isPresent();

    rung.finding = Probe::usable;

    eventually(() -> host.check(tools).get(0).problem().isEmpty());
    rung.finding = () -> Probe.unusable("it is probed no more", "");
    assertThat(host.rungs()).allMatch(RungReport::isUsable);
    assertThat(rung.probes).hasSize(2);
  }

  @Test
  void aFeatureThatWasMissingIsLookedForAgainWhenAToolNeedsIt() throws InterruptedException {
    rung.finding = () -> Probe.usable().without(Feature.CPU_LIMIT, "Delegate a cgroup");
    Aegis host = host();
    List<Tool> tools = List.of(tool("true").require(Feature.CPU_LIMIT).build());
    assertThat(host.check(tools).get(0).problem()).isPresent();

    rung.finding = Probe::usable;

    eventually(() -> host.check(tools).get(0).problem().isEmpty());
  }

  @Test
  void aRungFindsProgramsOnTheHostsPathOrByTheirOwn() throws IOException {
    check(tool("true"));
    RungContext context = rung.probes.get(0);
    Path own = script("own", "");

    assertThat(context.findProgram("sh")).hasValueSatisfying(sh -> assertThat(sh).isExecutable());
    assertThat(context.findProgram(own.toString())).contains(own);
    assertThat(context.findProgram("no-such-program")).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          rung: gvisor              | 7 | rung "gvisor" is not installed
          read: absent              | 7 | read:
          limits: {cpus: 1}         | 7 | rung "weak" cannot enforce the cpus limit
          image: debian             | 7 | rung "weak" cannot run the tool in an image
          env: {A: {from-env: _NO}} | 7 | env: _NO is not set
          parameters: {a: {}}       | 7 | parameters: a is not used
          description: by default   | 3 | rung "weak" cannot enforce the memory limit
          """)
  void aSettingThatThisMachineCannotHonourIsRefusedAtItsLine(String setting, int line, String cause)
      throws IOException {
    String memory = line == 3 ? "1GiB" : "none";
    Path config =
        file(
            "aegis.yaml",
            "defaults:\n  rung: weak\n  limits: {memory: %s}\ntools:\n  t:\n    command: [sh]\n    %s"
                .formatted(memory, setting));
    Aegis host =
        host(new UnconfinedRung("weak", Feature.CPU_LIMIT, Feature.MEMORY_LIMIT, Feature.IMAGES));

    assertThatThrownBy(() -> host.grant(Config.read(config).tool("t")))
        .isInstanceOf(ConfigException.class)
        .hasMessageStartingWith(config + ":" + line + ": tool \"t\": " + cause);
  }
}
