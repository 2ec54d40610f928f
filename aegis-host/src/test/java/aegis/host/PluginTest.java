package aegis.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.api.Capability;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.host.thread.Timeouts;
import com.fasterxml.jackson.core.JsonFactory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class PluginTest extends HostFixture {
  private static final String COUNTER =
      "package shared; public class Counter { static int n; public static int next() { return ++n;"
          + " } }";

  @TempDir static Path built;
  private static Path good;

  @BeforeAll
  static void buildAGoodJar() throws IOException {
    good = new PluginSource("good").compile(built, true).writeTo(built.resolve("good.jar"));
  }

  @BeforeEach
  void installTheGoodJar() throws IOException {
    Files.copy(good, folder("../plugins").resolve("good.jar"));
  }

  private Path path(String name) {
    return scratch.resolve("plugins/" + name + ".jar");
  }

  private TestJar plugin(String id) {
    return PluginSource.plugin(scratch, id);
  }

  private TestJar counter(TestJar jar, boolean modular) throws IOException {
    return modular
        ? jar.compiling(List.of(), COUNTER, "module shared { exports shared; }")
        : jar.compiling(List.of(), COUNTER);
  }

  private TestJar counting(String id, Path library, boolean modular) throws IOException {
    PluginSource source = new PluginSource(id);
    source.answer = "shared.Counter.next()";
    source.requires = "requires shared;";
    source.libraries = List.of(library);
    return source.compile(scratch, modular);
  }

  private String answer(Aegis host, String rungName) {
    Outcome outcome =
        host.grant(tool("true").rung(rungName).build()).capability().invoke(Request.empty());
    assertThat(outcome.succeeded()).as(host.report(outcome).detail()).isTrue();
    return outcome.stdoutText();
  }

  /** Returns why each jar was rejected, by its name, having seen that the good rung works. */
  private Map<String, String> rejections(Aegis host) {
    assertThat(answer(host, "good")).isEqualTo("good");
    Map<String, String> reasons = new TreeMap<>();
    host.rejectedJars()
        .forEach((jar, why) -> reasons.put(jar.getFileName().toString().replace(".jar", ""), why));
    return reasons;
  }

  private static List<String> usable(Aegis host) {
    return host.rungs().stream()
        .filter(RungReport::isUsable)
        .map(r -> r.descriptor().name())
        .toList();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aPluginSeesTheApiAndTheJdkButNothingOfTheHost(boolean modular) throws IOException {
    PluginSource source = new PluginSource("curious");
    source.answer =
        """
        Canned.class.getModule().isNamed() + " " + java.util.stream.Stream.of(
            "aegis.api.Label", "java.sql.Date", "aegis.host.Aegis", "aegis.api.mint.MintedGrant",
            "org.pf4j.Plugin", "org.slf4j.Logger", "good.Canned").filter(Canned::sees).toList()
        """;
    source.compile(scratch, modular).writeTo(path("curious"));

    assertThat(answer(host(), "curious")).isEqualTo(modular + " [aegis.api.Label, java.sql.Date]");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aDeletedJarsToolsAreRevokedOrMoveToTheirNextRung(boolean configIsBroken) throws Exception {
    Aegis host = host();
    String config =
        """
        tools:
          only: {command: cat, rung: good}
          either: {command: cat, rung: [good, unconfined]}
          other: {command: cat, rung: unconfined}
        """;
    try (Toolbox toolbox = host.load(file("aegis.yaml", config))) {
      Function<String, Capability> tool =
          name -> toolbox.capability(host.conversation(), name).orElseThrow();
      List<Capability> before = Stream.of("only", "either", "other").map(tool).toList();
      assertThat(before.get(1).invoke(Request.of("cat")).stdoutText()).isEqualTo("good");
      if (configIsBroken) {
        file("aegis.yaml", "tools: [");
        assertThatThrownBy(toolbox::refresh).hasMessageContaining("aegis.yaml");
      }

      Files.delete(path("good"));

      assertThat(toolbox.refresh()).containsExactly("either", "only");
      assertThat(before)
          .extracting(capability -> capability.invoke(Request.empty()) instanceof Outcome.Severed)
          .containsExactly(true, true, false);
      assertThat(tool.apply("either").invoke(Request.of("cat")).stdoutText()).isEqualTo("cat");
      assertThat(toolbox.problems()).containsOnlyKeys("only");
      awaitNotice("rung \"good\" is not installed");

      Files.writeString(path("good"), "half a jar");
      assertThat(toolbox.refresh()).isEmpty();
      awaitNotice("good.jar was rejected");
      Files.copy(good, path("good"), StandardCopyOption.REPLACE_EXISTING);
      assertThat(toolbox.refresh()).containsExactly("either", "only");
    }
  }

  @Test
  void removingAJarRemovesItsRungAndPuttingItBackRestoresIt() throws IOException {
    assertThat(answer(host(), "good")).isEqualTo("good");

    Files.delete(path("good"));
    assertThat(refusal(tool("true").rung("good")))
        .startsWith("rung \"good\" is not installed. Put its jar in " + scratch + "/plugins");

    Files.copy(good, path("good"));
    assertThat(answer(host(), "good")).isEqualTo("good");
  }

  @Test
  void filesThatAreNoPluginsAreEachListedWithTheirReason() throws IOException {
    Files.createFile(path("empty"));
    Files.write(path("cut"), Arrays.copyOf(Files.readAllBytes(good), 700));
    Files.createDirectory(path("folder"));
    Files.createSymbolicLink(path("dangling"), Path.of("/nowhere/at/all"));
    new TestJar(scratch).writeTo(path("library"));
    plugin("odd").attribute("Plugin-Requires", "newest").writeTo(path("odd"));
    plugin("corrupt").entry("module-info.class", new byte[9]).writeTo(path("corrupt"));
    file("../plugins/README.txt", "");

    Map<String, String> reasons = rejections(host());

    assertThat(reasons)
        .containsOnlyKeys("empty", "cut", "folder", "dangling", "library", "odd", "corrupt");
    assertThat(List.of("empty", "cut", "folder", "dangling"))
        .allSatisfy(name -> assertThat(reasons.get(name)).contains("cannot be read as a jar"));
    assertThat(reasons.get("library")).contains("lacks Plugin-Id");
    assertThat(reasons.get("odd")).contains("Plugin-Requires: >=1.2.3");
    assertThat(reasons.get("corrupt")).contains("its module cannot be loaded");
    assertThat(refusal(tool("true").rung("cut"))).contains("cut.jar was rejected");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aJarThatLacksItsClassOrIsForANewerJavaIsRejected(boolean modular) throws IOException {
    TestJar jar = new PluginSource("hollow").compile(scratch, modular);
    jar.without("hollow/Canned.class").writeTo(path("hollow"));
    byte[] future = HexFormat.of().parseHex("cafebabe00000fff0000");
    jar.entry("hollow/Canned.class", future)
        .attribute("Plugin-Id", "future")
        .writeTo(path("future"));

    Map<String, String> reasons = rejections(host());

    assertThat(reasons.get("hollow")).containsPattern("hollow.* not found");
    assertThat(reasons.get("future")).contains("more recent version of the Java Runtime");
  }

  /** Returns a jar that names its rung in its manifest, and makes a file when it is started. */
  private TestJar declaring(String id) throws IOException {
    PluginSource source = new PluginSource(id);
    source.inDescriptor = "new File(\"%s\").mkdir();".formatted(scratch.resolve("started-" + id));
    return source.compile(scratch, true).attribute("Plugin-Rungs", id);
  }

  @Test
  void aJarThatNamesItsRungsIsStartedOnlyWhenOneIsAskedFor() throws IOException {
    declaring("late").writeTo(path("late"));
    declaring("stale").writeTo(path("stale"));
    Aegis host = start(builder());

    assertThat(answer(host, "good")).isEqualTo("good");
    assertThat(scratch.resolve("started-late")).doesNotExist();
    assertThat(answer(host, "late")).isEqualTo("late");
    assertThat(scratch.resolve("started-late")).exists();

    Files.copy(good, path("stale"), StandardCopyOption.REPLACE_EXISTING);
    assertThat(rejections(host).get("stale")).contains("changed or removed", "Start Aegis again");
  }

  @Test
  void aJarThatNamesItsRungsIsRejectedAsAnyOtherIs() throws IOException {
    declaring("liar").attribute("Plugin-Rungs", "other").writeTo(path("liar"));
    declaring("heir").attribute("Plugin-Dependencies", "corrupt").writeTo(path("heir"));
    declaring("easy").attribute("Plugin-Dependencies", "corrupt?").writeTo(path("easy"));
    plugin("corrupt")
        .attribute("Plugin-Rungs", "")
        .entry("module-info.class", new byte[9])
        .writeTo(path("corrupt"));
    declaring("contested").writeTo(path("contested"));
    PluginSource rival = new PluginSource("rival");
    rival.rung = "contested";
    rival.compile(scratch, true).writeTo(path("rival"));

    assertThat(refusal(tool("true").rung("contested"))).contains("contested.jar", "rival.jar");
    assertThat(refusal(tool("true").rung("heir"))).contains("needs the plugin corrupt");
    assertThat(rejections(host()))
        .containsOnlyKeys("liar", "heir", "corrupt", "contested", "rival")
        .hasEntrySatisfying("liar", why -> assertThat(why).endsWith("Plugin-Rungs: liar"));
  }

  @Test
  void aModuleThatForgetsToProvideItsRungIsToldSo() throws IOException {
    new PluginSource("mute")
        .compile(scratch, false)
        .compiling(List.of(), "module mute { requires aegis.api; }")
        .writeTo(path("mute"));

    assertThat(rejections(host()).get("mute")).contains("provides aegis.spi.Rung with");
  }

  @Test
  void aMissingWrongOrCyclicDependencyCostsOnlyTheJarsThatNeedIt() throws IOException {
    Map<String, String> needs =
        Map.of(
            "orphan",
            "absent",
            "heir",
            "orphan",
            "hen",
            "egg",
            "egg",
            "hen",
            "selfish",
            "selfish",
            "picky",
            "good@>=2.0.0",
            "garbled",
            "good@soon",
            "easy",
            "absent?, good@>=1.0.0");
    for (Map.Entry<String, String> need : needs.entrySet()) {
      plugin(need.getKey())
          .attribute("Plugin-Dependencies", need.getValue())
          .writeTo(path(need.getKey()));
    }

    Map<String, String> reasons = rejections(host());

    assertThat(reasons).hasSize(needs.size() - 1).doesNotContainKey("easy");
    assertThat(reasons.get("orphan")).contains("needs the plugin absent");
    assertThat(reasons.get("heir")).contains("needs the plugin absent");
    assertThat(List.of("hen", "egg", "selfish"))
        .allSatisfy(name -> assertThat(reasons.get(name)).contains("cycle", name));
    assertThat(reasons.get("picky")).contains("needs good >=2.0.0, and the one here is 1.0.0");
    assertThat(reasons.get("garbled")).contains("Write them as id@>=1.2.3");
  }

  @Test
  void twoJarsThatClaimOneRungAreBothNamedAndTheRungIsRefused() throws IOException {
    for (String id : List.of("first", "second")) {
      PluginSource source = new PluginSource(id);
      source.rung = "contested";
      source.compile(scratch, id.equals("first")).writeTo(path(id));
    }

    assertThat(rejections(host())).containsOnlyKeys("first", "second");
    assertThat(refusal(tool("true").rung("contested")))
        .contains("not usable", path("first").toString(), path("second").toString());
  }

  @Test
  void twoVersionsOfOnePluginAreBothRejectedAndGiveNoRung() throws IOException {
    TestJar jar = new PluginSource("twin").compile(scratch, true);
    jar.writeTo(path("twin-1"));
    jar.attribute("Plugin-Version", "2.0.0").writeTo(path("twin-2"));
    new PluginSource("renamed")
        .compile(scratch, true)
        .attribute("Plugin-Id", "twin")
        .writeTo(path("twin-3"));
    Aegis host = start(builder());

    assertThat(rejections(host)).containsOnlyKeys("twin-1", "twin-2", "twin-3");
    assertThat(usable(host)).containsExactly("good");
    assertThat(refusal(tool("true").rung("twin"))).contains("twin-1.jar", "twin-2.jar");
  }

  @Test
  void aJarForANewerApiIsRefusedWithBothVersionsAndSoAreItsDependents() throws IOException {
    plugin("newer").attribute("Plugin-Requires", ">=99.0.0").writeTo(path("newer"));
    plugin("bare").attribute("Plugin-Requires", "99.0.0").writeTo(path("bare"));
    plugin("older").attribute("Plugin-Requires", "0.0.1").writeTo(path("older"));
    plugin("heir").attribute("Plugin-Dependencies", "newer").writeTo(path("heir"));

    Map<String, String> reasons = rejections(host());

    assertThat(reasons).containsOnlyKeys("newer", "bare", "heir");
    assertThat(reasons.get("newer")).contains(">=99.0.0, and this is " + Aegis.version());
    assertThat(reasons.get("heir")).contains("needs the plugin newer");
  }

  @Test
  void aBundledApiIsIgnoredOrRefusedClearly() throws IOException {
    Path api =
        new TestJar(scratch).including(TestJar.API).writeTo(scratch.resolve("aegis-api-1.jar"));
    Path classes =
        new TestJar(scratch)
            .including(api)
            .without("module-info.class")
            .writeTo(scratch.resolve("c.jar"));
    new PluginSource("nested").compile(scratch, true).nesting(api).writeTo(path("nested"));
    new PluginSource("plain").compile(scratch, false).including(classes).writeTo(path("plain"));
    new PluginSource("shaded").compile(scratch, true).including(classes).writeTo(path("shaded"));
    Aegis host = host();

    assertThat(answer(host, "nested")).isEqualTo("nested");
    assertThat(answer(host, "plain")).isEqualTo("plain");
    assertThat(rejections(host).get("shaded")).startsWith("it bundles the Aegis API");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aPluginUsesItsOwnJackson(boolean modular) throws IOException {
    jacksonUser(scratch, modular).writeTo(path("jackson"));

    assertThat(answer(host(), "jackson")).isEqualTo("JSON true");
  }

  /** Its answer tells whether Jackson is its own. */
  static TestJar jacksonUser(Path scratch, boolean modular) throws IOException {
    Path jackson = TestJar.locationOf(JsonFactory.class);
    PluginSource source = new PluginSource("jackson");
    source.answer =
        """
        new com.fasterxml.jackson.core.JsonFactory().getFormatName() + " "
            + (com.fasterxml.jackson.core.JsonFactory.class.getClassLoader() == Canned.class.getClassLoader())
        """;
    source.requires = "requires com.fasterxml.jackson.core;";
    source.libraries = List.of(jackson);
    return source.compile(scratch, modular).nesting(jackson);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aNestedLibraryIsPrivateToEachPluginAndADamagedCopyIsUnpackedAgain(boolean modularLibrary)
      throws IOException {
    Path library =
        counter(new TestJar(scratch), modularLibrary).writeTo(scratch.resolve("shared-1.0.jar"));
    counting("one", library, true).nesting(library).writeTo(path("one"));
    counting("two", library, false).nesting(library).writeTo(path("two"));
    Aegis host = host();
    assertThat(answer(host, "one") + answer(host, "two")).isEqualTo("11");

    try (Stream<Path> cached = Files.walk(scratch.resolve("state"))) {
      Files.writeString(cached.filter(Files::isRegularFile).findFirst().orElseThrow(), "damaged");
    }

    assertThat(answer(host(), "one")).isEqualTo("1");
  }

  @Test
  void aLibraryPluginIsSharedByItsDependentsAndListedWithTheirJars() throws IOException {
    Path library = counter(plugin("shared"), true).writeTo(path("z-shared"));
    plugin("middle")
        .attribute("Plugin-Dependencies", "shared")
        .compiling(List.of(library), "module middle { requires transitive shared; }")
        .writeTo(path("middle"));
    counting("one", library, true).attribute("Plugin-Dependencies", "middle").writeTo(path("one"));
    counting("two", library, false).attribute("Plugin-Dependencies", "shared").writeTo(path("two"));
    counting("three", library, true).writeTo(path("three"));
    Aegis host = start(builder());

    assertThat(answer(host, "one") + answer(host, "two")).isEqualTo("12");
    assertThat(usable(host)).containsExactly("good", "one", "two");
    assertThat(host.rungs().get(1).jars()).containsExactly(path("one"), path("middle"), library);
    assertThat(rejections(host).get("three")).contains("shared not found", "Plugin-Dependencies");
  }

  @Test
  void aPlainLibraryPluginServesPlainJarsAndAModuleIsToldWhyNot() throws IOException {
    Path library = counter(plugin("shared"), false).writeTo(path("shared"));
    counting("one", library, true).attribute("Plugin-Dependencies", "shared").writeTo(path("one"));
    counting("two", library, false).attribute("Plugin-Dependencies", "shared").writeTo(path("two"));
    Aegis host = host();

    assertThat(answer(host, "two")).isEqualTo("1");
    assertThat(rejections(host).get("one")).contains("shared not found");
  }

  @Test
  void aPluginThatThrowsOrHangsCostsOnlyItsOwnRung() throws IOException {
    Map<String, String> faults =
        Map.of("throws", "if (true) throw new Error(\"boom\");", "hangs", "hang();");
    for (Map.Entry<String, String> fault : faults.entrySet()) {
      PluginSource early = new PluginSource("load" + fault.getKey());
      early.inDescriptor = fault.getValue();
      early.compile(scratch, true).writeTo(path(early.rung));
      PluginSource late = new PluginSource("probe" + fault.getKey());
      late.inProbe = fault.getValue();
      late.compile(scratch, true).writeTo(path(late.rung));
    }
    Duration brief = Duration.ofSeconds(3);
    Aegis host = start(builder().timeouts(new Timeouts(brief, brief, brief, brief)));

    Map<String, String> reasons = rejections(host);

    assertThat(reasons.get("loadthrows")).contains("boom");
    assertThat(reasons.get("loadhangs")).contains("did not answer within 3 s");
    assertThat(host.rungs())
        .extracting(report -> report.probe().reason().orElse("usable"))
        .containsExactly(
            "usable",
            "its probe did not answer within 3 s",
            "its probe threw java.lang.Error: boom");
  }
}
