package aegis.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.api.Capability;
import aegis.api.Grant;
import aegis.api.Limit;
import aegis.api.Limits;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Restriction;
import aegis.host.config.Tool;
import aegis.spi.Feature;
import aegis.spi.Rung;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DelegationTest extends HostFixture {
  private static Capability narrowed(Capability parent, Restriction restriction) {
    return parent.delegate(restriction).capability();
  }

  private static Restriction files(String readable, String writable) {
    return Restriction.none().withOnlyFiles(paths(readable), paths(writable));
  }

  private static List<Path> paths(String names) {
    return names.isEmpty() ? List.of() : Stream.of(names.split(" ")).map(Path::of).toList();
  }

  @Test
  void aLeaseEndsCallsInFlightAndNoDelegateOutlastsIt() {
    Capability leased =
        narrowed(grant(tool("sleep", "600")), Restriction.none().withLease(Duration.ofMillis(200)));
    Capability longer = narrowed(leased, Restriction.none().withLease(Duration.ofDays(1)));

    assertThat(longer.invoke(Request.empty()).message()).contains("lease has ended");
    assertThat(rung.processes).noneMatch(Process::isAlive);
    assertThat(leased.invoke(Request.empty())).isInstanceOf(Outcome.Severed.class);
  }

  @Test
  void aLeaseOfNoTimeAllowsNothingAndTheLongestDoesNotOverflow() {
    Capability tool = grant(tool("true"));
    Restriction none = Restriction.none().withLease(Duration.ZERO);
    Restriction longest = Restriction.none().withLease(Duration.ofSeconds(Long.MAX_VALUE));

    assertThat(narrowed(tool, none).invoke(Request.empty())).isInstanceOf(Outcome.Severed.class);
    assertThat(rung.specs).isEmpty();
    assertThat(narrowed(tool, longest).invoke(Request.empty()).succeeded()).isTrue();
  }

  @Test
  void delegatesAndSessionsSpendTheirParentsBudget() throws Exception {
    Capability three = narrowed(grant(tool("true")), Restriction.none().withCalls(3));
    Capability greedy = narrowed(three, Restriction.none().withCalls(100));
    Capability one = narrowed(three, Restriction.none().withCalls(1));

    assertThat(one.invoke(Request.empty()).succeeded()).isTrue();
    assertThat(one.invoke(Request.empty())).isInstanceOf(Outcome.Refused.class);
    assertThat(greedy.open(Request.empty()).await().succeeded()).isTrue();
    assertThat(three.invoke(Request.empty().withArgument("unknown", "x")).succeeded()).isFalse();
    assertThat(three.invoke(Request.empty()).succeeded()).isTrue();
    assertThat(greedy.invoke(Request.empty()).message()).contains("budget is spent");
    assertThat(rung.specs).hasSize(3);
  }

  @Test
  void racingCallersCannotOverdrawABudget() throws Exception {
    ScriptedRung scripted = new ScriptedRung();
    Capability root = grant(tool("true").rung(ScriptedRung.NAME), scripted);
    Capability shared = narrowed(root, Restriction.none().withCalls(100));
    List<Future<Long>> callers = new ArrayList<>();
    for (int i = 0; i < 8; i++) {
      Capability own = narrowed(shared, Restriction.none());
      callers.add(
          inBackground(
              () ->
                  IntStream.range(0, 50)
                      .filter(n -> own.invoke(Request.empty()).succeeded())
                      .count()));
    }

    long completed = 0;
    for (Future<Long> caller : callers) {
      completed += caller.get();
    }
    assertThat(completed).isEqualTo(100);
    assertThat(scripted.started).hasValue(100);
  }

  @Test
  void limitsTightenAndNeverRiseAboveTheParentsOrTheDefaults() {
    Capability parent = grant(tool("yes").limit(Limit.OUTPUT, "100").limit(Limit.PROCESSES, "8"));
    Limits looser = Limits.unset().without(Limit.OUTPUT).withProcesses(9).withMemory(8L << 30);
    Limits tighter = Limits.unset().withOutput(10).withProcesses(2).withCpus(0.25);

    Capability tight = narrowed(parent, Restriction.none().withLimits(tighter));

    assertThat(specOf(narrowed(parent, Restriction.none().withLimits(looser))).limits())
        .hasToString("memory 1GiB, processes 8, output 100B");
    assertThat(specOf(narrowed(tight, Restriction.none().withLimits(looser))).limits())
        .hasToString("memory 1GiB, processes 2, cpus 0.25, output 10B");
    assertThat(tight.invoke(Request.empty()).stdout()).hasSize(10);
    assertThat(parent.invoke(Request.empty()).stdout()).hasSize(100);
  }

  @Test
  void whatTheRungCannotEnforceIsRefusedWithoutNamingIt() throws IOException {
    Rung weak = new UnconfinedRung("weak", Feature.CPU_LIMIT, Feature.NESTED_GRANTS);
    folder("a");
    Capability tool = grant(tool("true").rung("weak").write(work), weak);

    assertThatThrownBy(
            () -> tool.delegate(Restriction.none().withLimits(Limits.unset().withCpus(1))))
        .hasMessage("a cpus limit cannot be enforced for this tool. Leave it out");
    assertThatThrownBy(() -> tool.delegate(files("a", ".")))
        .hasMessage("a read-only path inside a writable one cannot be enforced for this tool");
  }

  @Test
  void aDroppedVariableCannotBeRegained() {
    Capability parent = grant(tool("true").env("A", "1").env("B", "2"));
    Capability child = narrowed(parent, Restriction.none().withOnlyVariables(Set.of("A")));

    narrowed(child, Restriction.none()).invoke(Request.empty());

    assertThat(rung.lastLaunch().environment()).containsOnlyKeys("A", "PATH", "HOME", "LANG");
    assertThatThrownBy(() -> child.delegate(Restriction.none().withOnlyVariables(Set.of("B"))))
        .hasMessageContaining("delegation only narrows");
  }

  @Test
  void aDelegateKeepsOnlyTheNamedFiles() throws IOException {
    folder("in/part");
    folder("out/part");
    Capability parent = grant(tool("true").read(Path.of("in")).write(Path.of("out")));

    assertThat(granted(specOf(narrowed(parent, files("in/part", "out/part")))))
        .containsExactly("read work/in/part", "write work/out/part");
    assertThat(granted(specOf(narrowed(parent, files("out", "")))))
        .containsExactly("read work/out");
    assertThat(granted(specOf(narrowed(parent, files("", ""))))).isEmpty();
    assertThat(granted(specOf(parent))).containsExactly("read work/in", "write work/out");
  }

  @ParameterizedTest
  @CsvSource({
    "., ''", "other, ''", "absent, ''", "in/../other, ''", "in/escape, ''", "shortcut, ''",
    "'', in", "'', out/kept", "'', out/kept/deeper", "'', out/guarded", "'', out/to-in",
        "'', /usr/bin"
  })
  void aDelegateCannotGainAFileNorLearnWhetherItExists(String read, String write)
      throws IOException {
    for (String name : List.of("in", "other", "out/kept/deeper", "out/guarded")) {
      folder(name);
    }
    link("in/escape", "../other");
    link("out/to-in", "../in");
    link("shortcut", "in");
    Tool tool =
        tool("true").read(Path.of("in")).read(Path.of("out/kept")).write(Path.of("out")).build();
    Capability parent =
        start(builder().rung(rung).protect(work.resolve("out/guarded"))).grant(tool).capability();

    assertThatThrownBy(() -> parent.delegate(files(read, write)))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessage(
            "this capability has no %s to %s, and delegation only narrows",
            work.resolve(read + write), read.isEmpty() ? "write" : "read");
  }

  @Test
  void whatWasReadOnlyInsideAWritableFolderStaysSo() throws IOException {
    Path config = file("repo/aegis.yaml", "");
    Tool tool = tool("true").write(work).read(folder("repo/.git")).build();
    Capability parent = start(builder().rung(rung).protect(config)).grant(tool).capability();

    assertThat(granted(specOf(narrowed(parent, files("", "repo")))))
        .containsExactly("write work/repo", "read work/repo/.git", "read work/repo/aegis.yaml");
  }

  @Test
  void aSeveredCapabilityAnswersNoQuestionsAboutFiles() {
    Grant grant = host().grant(tool("true").read(work).build());
    grant.revoke();

    assertThat(narrowed(grant.capability(), files("absent", "")).invoke(Request.empty()))
        .isInstanceOf(Outcome.Severed.class);
  }

  @Test
  void noChainOfDelegationsWidensAccessToAnyFolder() throws IOException {
    List<Path> tree = new ArrayList<>();
    for (String name : List.of(".", "a", "a/a", "a/a/a", "a/b", "a-b", "b", "b/a")) {
      tree.add(folder(name));
    }
    Random random = new Random(1);
    Supplier<List<Path>> some = () -> tree.stream().filter(p -> random.nextInt(5) == 0).toList();
    ScriptedRung scripted = new ScriptedRung();
    Aegis host = host(scripted);
    int accepted = 0;
    for (int round = 0; round < 400; round++) {
      Tool.Builder tool = tool("true").rung(ScriptedRung.NAME);
      some.get().forEach(tool::read);
      some.get().forEach(tool::write);
      Capability current = host.grant(tool.build()).capability();
      current.invoke(Request.empty());
      for (int attempt = 0; attempt < 10; attempt++) {
        SandboxSpec before = scripted.lastSpec;
        try {
          current = narrowed(current, Restriction.none().withOnlyFiles(some.get(), some.get()));
        } catch (IllegalArgumentException wider) {
          continue;
        }
        accepted++;
        current.invoke(Request.empty());
        for (Path folder : tree) {
          assertThat(access(scripted.lastSpec, folder)).isLessThanOrEqualTo(access(before, folder));
        }
      }
    }
    assertThat(accepted).isGreaterThan(200);
  }

  /** Returns 0 for none, 1 to read and 2 to write, as a rung that mounts in order would give. */
  private static int access(SandboxSpec spec, Path path) {
    return spec.files().stream()
        .filter(file -> path.startsWith(file.path()))
        .map(file -> file.isWritable() ? 2 : 1)
        .reduce(0, (outer, inner) -> inner);
  }
}
