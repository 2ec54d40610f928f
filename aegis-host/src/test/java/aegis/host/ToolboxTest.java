package aegis.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Session;
import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import aegis.spi.Probe;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ToolboxTest extends HostFixture {
  private static final String CAT = "  cat: {command: cat}\n";

  private Aegis host;
  private Toolbox toolbox;
  private int edits;

  private Path configure(String name, String tools) throws IOException {
    Path file = file(name, "defaults: {rung: unconfined}\ntools:\n" + tools);
    return Files.setLastModifiedTime(file, FileTime.fromMillis(1000L * ++edits));
  }

  private void load(String tools) throws IOException {
    host = host();
    toolbox = host.load(configure("aegis.yaml", tools));
  }

  private Set<String> edit(String tools) throws IOException {
    configure("aegis.yaml", tools);
    return toolbox.refresh();
  }

  private Session open(String name) {
    return toolbox.capability(host.conversation(), name).orElseThrow().open(Request.empty());
  }

  @AfterEach
  void closeToolbox() {
    toolbox.close();
  }

  @Test
  void aToolWhosePolicyNothingEnforcesIsNotOffered() throws IOException {
    load(CAT + "  risky: {command: cat, approve: true}\n  server: {mcp: cat, deny: [wipe]}\n");

    assertThat(toolbox.tools()).map(Tool::name).containsExactly("cat");
    assertThat(toolbox.problems().get("risky")).contains("approve", "only the gateway enforces");
    assertThat(toolbox.problems().get("server")).contains("deny", "only the gateway enforces");
  }

  @Test
  void aToolThatIsChangedOrRemovedIsRevokedAndTheOthersLiveOn() throws Exception {
    load(CAT + "  narrowed: {command: cat, read: .}\n  gone: {command: cat}\n");
    List<Session> sessions = Stream.of("cat", "narrowed", "gone").map(this::open).toList();
    assertThat(toolbox.refresh()).isEmpty();

    String tools =
        """
          cat: {command: cat, description: new}
          narrowed: {command: cat}
          added: {command: cat}
        """;
    assertThat(edit(tools)).containsExactly("added", "cat", "gone", "narrowed");

    assertThat(sessions.get(0).await(Duration.ZERO)).isEmpty();
    assertThat(sessions.get(1).await()).isInstanceOf(Outcome.Severed.class);
    assertThat(sessions.get(2).await()).isInstanceOf(Outcome.Severed.class);
    assertThat(toolbox.capability(host.conversation(), "gone")).isEmpty();
  }

  @Test
  void anotherHostsConversationGetsNothing() throws IOException {
    load(CAT);

    assertThatThrownBy(() -> toolbox.capability(host().conversation(), "cat"))
        .hasMessageContaining("another host's");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "# half saved\n", "tools: {cat: [\n", "a list\n"})
  void aFileThatCannotBeParsedIsReportedOnceAndTheOldToolsStay(String text) throws Exception {
    load(CAT);
    Session session = open("cat");
    file("aegis.yaml", text);

    assertThatThrownBy(toolbox::refresh)
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining("aegis.yaml:");
    assertThat(toolbox.refresh()).isEmpty();

    assertThat(edit(CAT)).isEmpty();
    assertThat(session.await(Duration.ZERO)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "  bad: {comand: cat}\n",
        "  bad: {command: cat, read: absent}\n",
        "  bad: {command: cat, limits: {time: soon}}\n",
        "  bad: {command: cat, rung: absent}\n",
        "  bad: {command: cat}\n  bad: {command: wc}\n"
      })
  void aBrokenToolIsRevokedAndReportedOnceAndKeepsNoOtherChangeBack(String bad) throws Exception {
    load(
        CAT
            + "  gone: {command: cat}\n"
            + "  narrowed: {command: cat, read: .}\n"
            + "  bad: {command: cat}\n");
    List<Session> sessions = Stream.of("cat", "gone", "narrowed", "bad").map(this::open).toList();
    String tools = CAT + "  narrowed: {command: cat}\n  added: {command: cat}\n" + bad;

    assertThat(edit(tools)).containsExactly("added", "bad", "gone", "narrowed");
    assertThat(edit(tools)).isEmpty();

    assertThat(sessions.get(0).await(Duration.ZERO)).isEmpty();
    for (Session session : sessions.subList(1, 4)) {
      assertThat(session.await(Duration.ZERO)).containsInstanceOf(Outcome.Severed.class);
    }
    assertThat(toolbox.tools()).extracting(Tool::name).containsExactly("cat", "narrowed", "added");
    assertThat(toolbox.problems().get("bad")).contains("aegis.yaml:");
    host.close();
    assertThat(notices).filteredOn(text -> text.contains("is not offered")).hasSize(1);
  }

  @Test
  void aToolIsRemovedAlthoughAnothersFolderHasGoneAndThatOneReturnsWithIt() throws Exception {
    String reader = "  reader: {command: cat, read: data}\n";
    Path data = folder("data");
    load(reader + CAT);
    Session session = open("cat");
    Files.delete(data);

    assertThat(edit(reader)).containsExactly("cat", "reader");

    assertThat(session.await(Duration.ZERO)).containsInstanceOf(Outcome.Severed.class);
    awaitNotice("data does not exist", "\"reader\" is not offered");
    folder("data");
    eventually(() -> toolbox.refresh().contains("reader"));
    assertThat(toolbox.problems()).isEmpty();
    assertThat(open("reader").await(Duration.ZERO)).isEmpty();
  }

  @Test
  void aMissingGrantThatAnotherToolCouldHaveLinkedWaitsForTheOperator() throws Exception {
    folder("shared");
    String tools =
        """
          writer: {command: cat, write: shared}
          misled: {command: cat, read: shared/data}
          plain: {command: cat, read: data}
        """;
    load(tools);
    link("shared/data", folder("private").toString());
    folder("data");

    eventually(() -> toolbox.refresh().contains("plain"));

    assertThat(toolbox.problems()).containsOnlyKeys("misled");
    assertThat(edit(tools)).containsExactly("misled");
  }

  @ParameterizedTest
  @ValueSource(strings = {"tols: {}\n", "version: 2\n"})
  void aMistakeOutsideTheToolsLetsRemovalsThroughAndGrantsNothing(String mistake) throws Exception {
    load(CAT + "  gone: {command: cat}\n");
    Session kept = open("cat");
    Session gone = open("gone");

    assertThatThrownBy(() -> edit(CAT + "  added: {command: cat}\n" + mistake))
        .hasMessageContaining("aegis.yaml:5");

    assertThat(gone.await(Duration.ZERO)).containsInstanceOf(Outcome.Severed.class);
    assertThat(kept.await(Duration.ZERO)).isEmpty();
    assertThat(toolbox.refresh()).containsExactly("gone");
    assertThat(toolbox.tools()).extracting(Tool::name).containsExactly("cat");
  }

  @Test
  void theLastToolCanBeRemoved() throws Exception {
    load(CAT);
    Session session = open("cat");

    assertThatThrownBy(() -> edit("")).hasMessageContaining("defines no tool");

    assertThat(session.await(Duration.ZERO)).containsInstanceOf(Outcome.Severed.class);
    assertThat(toolbox.tools()).isEmpty();
  }

  @Test
  void aSlowProbeHoldsUpOnlyTheToolsThatNeedIt() throws Exception {
    CountDownLatch probing = new CountDownLatch(1);
    CompletableFuture<Probe> answer = new CompletableFuture<>();
    UnconfinedRung slow = new UnconfinedRung("slow");
    slow.finding =
        () -> {
          probing.countDown();
          return answer.join();
        };
    host = host(slow);
    String later = "  later: {command: cat}\n";
    toolbox = host.load(configure("aegis.yaml", CAT + later + "  moved: {command: cat}\n"));
    Session moved = open("moved");
    Session removedLater = open("later");
    String onSlow = "  moved: {command: cat, rung: slow}\n";

    Future<Set<String>> reload = inBackground(() -> edit(CAT + later + onSlow));
    probing.await();
    Future<Session> waiting = inBackground(() -> open("moved"));

    assertThat(moved.await()).isInstanceOf(Outcome.Severed.class);
    assertThat(toolbox.refresh()).containsExactly("moved");
    assertThat(open("cat").await(Duration.ZERO)).isEmpty();
    configure("aegis.yaml", CAT + onSlow + "  added: {command: cat}\n");
    assertThat(toolbox.refreshWithoutWaiting()).containsExactly("added", "later");
    assertThat(removedLater.await()).isInstanceOf(Outcome.Severed.class);
    assertThat(open("added").await(Duration.ZERO)).isEmpty();
    assertThat(waiting).isNotDone();

    answer.complete(Probe.usable());
    assertThat(waiting.get().await(Duration.ZERO)).isEmpty();
    assertThat(slow.launches).hasSize(1);
    assertThat(reload.get()).isEmpty();
  }

  @Test
  void aRungThatWillNotKillOneToolDelaysTheDeathOfNoOther() throws Exception {
    CountDownLatch mayKill = new CountDownLatch(1);
    ScriptedRung stuck = new ScriptedRung().untilKilled();
    stuck.onKill = mayKill::await;
    host = host(stuck);
    String tools =
        "  a: {command: cat, rung: zebra}\n  b: {command: cat}\n  c: {command: cat, rung: zebra}\n";
    toolbox = host.load(configure("aegis.yaml", CAT + tools));
    List<Session> sessions = Stream.of("a", "b", "c").map(this::open).toList();

    Future<Set<String>> reload = inBackground(() -> edit(CAT));

    assertThat(sessions.get(1).await()).isInstanceOf(Outcome.Severed.class);
    assertThat(sessions.get(0).await(Duration.ZERO)).isEmpty();
    assertThatThrownBy(() -> sessions.get(0).stdin().write('x')).isInstanceOf(IOException.class);
    mayKill.countDown();
    assertThat(reload.get()).containsExactly("a", "b", "c");
  }

  @Test
  void aToolReturnsByItselfOnceItsRungHasBecomeUsable() throws Exception {
    rung.finding = () -> Probe.unusable("runsc is not on PATH", "Install it");
    load(CAT);
    assertThat(toolbox.problems().get("cat")).contains("runsc");

    rung.finding = Probe::usable;

    eventually(() -> toolbox.refresh().contains("cat"));
    assertThat(open("cat").await(Duration.ZERO)).isEmpty();
  }

  @Test
  void aToolThatCannotRunAtFirstCostsOnlyItself() throws IOException {
    String tools = CAT + "  late: {command: cat, read: absent}\n";
    load(tools);
    assertThat(toolbox.tools()).extracting(Tool::name).containsExactly("cat");
    assertThat(toolbox.problems().get("late")).contains("absent");

    folder("absent");

    assertThat(edit(tools)).containsExactly("late");
    assertThat(toolbox.problems()).isEmpty();
  }

  @Test
  void aConfigThatARunningToolCouldHaveWrittenGrantsNothingUntilItIsTouched() throws Exception {
    String writer = "  writer: {command: cat, write: .}\n";
    load(writer);
    Session session = open("writer");
    Files.move(
        configure("next", writer + CAT),
        work.resolve("aegis.yaml"),
        StandardCopyOption.REPLACE_EXISTING);

    assertThatThrownBy(toolbox::refresh).hasMessageContaining("touch");

    assertThat(session.await()).isInstanceOf(Outcome.Severed.class);
    assertThat(toolbox.refresh()).isEmpty();
    assertThat(edit(writer + CAT)).containsExactly("cat");
  }
}
