package aegis.test;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.api.Capability;
import aegis.api.Grant;
import aegis.api.Label;
import aegis.api.Limit;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Restriction;
import aegis.api.Session;
import aegis.spi.Rung;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.ServiceLoader;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ScriptedToolTest {
  private static final Request EMPTY = Request.empty();

  private final ScriptedTool tool = ScriptedTool.named("search");
  private final Capability capability = tool.capability();

  @Test
  void eachCallTakesTheNextStepAndTheLastOneRepeats() {
    tool.thenReturn(Outcomes.succeeded("first"))
        .thenAnswer(request -> Outcomes.succeeded(request.arguments().get("word")));

    assertThat(Stream.of("a", "b", "c"))
        .map(word -> capability.invoke(Request.of("in").withArgument("word", word)).stdoutText())
        .containsExactly("first", "b", "c");
    assertThat(tool.calls()).extracting(ScriptedCall::inputText).containsExactly("in", "in", "in");
  }

  @Test
  void aToolWithoutAScriptSaysSo() {
    assertThatThrownBy(() -> capability.invoke(EMPTY))
        .hasMessageContainingAll("search", "thenReturn");
  }

  @Test
  void everyKindOfOutcomeComesBackAsScriptedAndSaysThatNothingWasConfined() {
    List<Outcome> script =
        List.of(
            Outcomes.withNotes(Outcomes.exited(3, "out", "err"), "a host was refused"),
            Outcomes.signalled(9),
            Outcomes.limitExceeded(Limit.TIME, "so far"),
            Outcomes.refused("no"),
            Outcomes.severed("gone"),
            Outcomes.failed());
    script.forEach(tool::thenReturn);

    for (Outcome scripted : script) {
      Outcome outcome = capability.invoke(EMPTY);

      assertThat(outcome)
          .usingRecursiveComparison()
          .ignoringFields("body.label")
          .isEqualTo(scripted);
      assertThat(outcome.succeeded()).isFalse();
      assertThat(Outcomes.provenance(outcome)).contains("unconfined-scripted");
    }
    assertThat(((Outcome.Completed) script.get(0)).exitCode()).hasValue(3);
    assertThat(script.get(0).stderrText()).isEqualTo("err");
    assertThat(((Outcome.Completed) script.get(1)).signal()).hasValue(9);
  }

  @Test
  void anOutcomeThatNoToolCouldGiveIsRejected() {
    assertThatThrownBy(() -> Outcomes.exited(256, "", "")).hasMessageContaining("0 to 255");
    assertThatThrownBy(() -> Outcomes.signalled(0)).hasMessageContaining("1 to 64");
  }

  @Test
  void outputHasTheToolsTaintAndARefusalHasNone() {
    tool.thenReturn(Outcomes.withLabel(Outcomes.succeeded(""), Label.of(List.of("hr"), List.of())))
        .thenReturn(Outcomes.refused("no"));

    assertThat(capability.invoke(EMPTY).label())
        .isEqualTo(Label.of(List.of("hr"), List.of("tool:search")));
    assertThat(capability.invoke(EMPTY).label()).isEqualTo(Label.empty());
  }

  @Test
  void cancellingSeversThatCallAndLeavesTheScriptsFutureToTheOthers() {
    CompletableFuture<Outcome> ending = new CompletableFuture<>();
    tool.thenWaitFor(ending);
    CompletableFuture<Outcome> cancelled = capability.invokeAsync(EMPTY);
    CompletableFuture<Outcome> other = capability.invokeAsync(EMPTY);

    cancelled.cancel(true);
    assertThat(tool.calls().get(0).outcome()).containsInstanceOf(Outcome.Severed.class);
    assertThat(tool.calls().get(1).outcome()).isEmpty();

    ending.complete(Outcomes.succeeded("late"));
    assertThat(other.join().stdoutText()).isEqualTo("late");
  }

  @Test
  void anInterruptSeversTheCallAndStaysSet() {
    tool.thenWaitFor(new CompletableFuture<>());
    Thread.currentThread().interrupt();

    Outcome outcome = capability.invoke(EMPTY);

    assertThat(Thread.interrupted()).isTrue();
    assertThat(outcome).isInstanceOf(Outcome.Severed.class);
  }

  @Test
  void revokingSeversTheDescendantsAndTheirCallsAndSparesTheParent() {
    tool.thenWaitFor(new CompletableFuture<>()).thenReturn(Outcomes.succeeded(""));
    Grant child = capability.delegate(Restriction.none());
    Capability grandchild = child.capability().delegate(Restriction.none()).capability();
    CompletableFuture<Outcome> running = grandchild.invokeAsync(EMPTY);

    child.revoke();

    assertThat(running.join()).isInstanceOf(Outcome.Severed.class);
    assertThat(grandchild.invoke(EMPTY)).isInstanceOf(Outcome.Severed.class);
    assertThat(capability.invoke(EMPTY).succeeded()).isTrue();
    assertThat(tool.calls()).hasSize(2);
  }

  @Test
  void aBudgetCountsTheCallsOfEveryDescendant() {
    tool.thenReturn(Outcomes.succeeded(""));
    Capability twice = capability.delegate(Restriction.none().withCalls(2)).capability();
    Capability child = twice.delegate(Restriction.none()).capability();

    assertThat(Stream.of(child, twice, child, twice))
        .map(each -> each.invoke(EMPTY) instanceof Outcome.Refused)
        .containsExactly(false, false, true, true);
    assertThat(tool.restrictions().get(0).calls()).contains(2L);
  }

  @Test
  void aLeaseEndsACallThatIsRunning() {
    tool.thenWaitFor(new CompletableFuture<>());
    Grant leased = capability.delegate(Restriction.none().withLease(Duration.ofMillis(50)));

    assertThat(leased.capability().invoke(EMPTY).message()).contains("lease");
  }

  @Test
  void aSessionRecordsItsInputAndStreamsTheOutput() throws Exception {
    CompletableFuture<Outcome> ending = new CompletableFuture<>();
    tool.thenWaitFor(ending);
    try (Session session = capability.open(Request.of("one "))) {
      session.stdin().write("two".getBytes(UTF_8));
      session.signal(15);
      assertThat(session.await(Duration.ZERO)).isEmpty();

      ending.complete(Outcomes.exited(0, "out", "err"));

      assertThat(session.stdout()).hasContent("out");
      assertThat(session.stderr()).hasContent("err");
      assertThat(session.await().succeeded()).isTrue();
      assertThat(session.await().stdout()).isEmpty();
    }
    assertThat(tool.calls().get(0).inputText()).isEqualTo("one two");
    assertThat(tool.calls().get(0).signals()).containsExactly(15);
  }

  @Test
  void itOffersAHostNoRungAndNeedsOnlyTheApi() throws Exception {
    Path classes =
        Path.of(Outcomes.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    ModuleDescriptor module =
        ModuleFinder.of(classes).find("aegis.test").orElseThrow().descriptor();

    assertThat(ServiceLoader.load(Rung.class)).isEmpty();
    assertThat(module.provides()).isEmpty();
    assertThat(module.requires())
        .map(ModuleDescriptor.Requires::name)
        .containsOnly("java.base", "aegis.api", "org.jspecify");
  }
}
