package aegis.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Session;
import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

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

  @Test
  void anInvalidChangeIsReportedOnceAndTheOldToolsStay() throws Exception {
    load(CAT);
    Session session = open("cat");

    for (String bad : List.of("  cat: {comand: cat}\n", "  cat: {command: cat, read: absent}\n")) {
      assertThatThrownBy(() -> edit(bad))
          .isInstanceOf(ConfigException.class)
          .hasMessageContaining("aegis.yaml:3");
      assertThat(toolbox.refresh()).isEmpty();
    }

    assertThat(edit(CAT)).isEmpty();
    assertThat(session.await(Duration.ZERO)).isEmpty();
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
