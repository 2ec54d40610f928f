package aegis.rung.kubernetes.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.spi.FileGrant;
import aegis.spi.RungException;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the host does with the files that a pod sends back, whatever they are. */
class DownloadTest {
  @TempDir Path top;
  private Path work;
  private Upload upload;
  private Download download;

  @BeforeEach
  void upload() throws IOException {
    work = Files.createDirectory(top.toRealPath().resolve("work"));
    for (String name : List.of("work/file", "work/fixed", "work/secret", "outside")) {
      Files.writeString(top.resolve(name), "before");
    }
    Files.createSymbolicLink(work.resolve("link"), top);
    Files.createDirectory(work.resolve("folder"));
    SandboxSpec spec =
        SandboxSpec.builder()
            .files(
                List.of(
                    FileGrant.write(work.toString(), true), FileGrant.read(work + "/fixed", false)))
            .hidden(List.of(work + "/secret"))
            .build();
    upload = Upload.scan(GrantedTree.ofGrants(spec), 100);
    assertThat(upload.originals()).doesNotContainKey(work.resolve("secret"));
    download = new Download(upload, top);
    send(Message.Kind.FOLDER, "", "");
  }

  @AfterEach
  void close() throws IOException {
    download.close();
  }

  private void send(Message.Kind kind, String name, String target) throws IOException {
    download.receive(
        new FileEntry(kind, work.resolve(name), 06755, Instant.EPOCH, target).as(kind, ""));
  }

  private void sendFile(String name, String text) throws IOException {
    send(Message.Kind.REGULAR, name, "");
    download.receive(new Message(Message.Kind.CONTENT, text.getBytes(UTF_8)));
  }

  private void apply() throws IOException, RungException {
    assertThat(download.receive(Message.of(Message.Kind.DONE))).isTrue();
    download.apply();
  }

  @Test
  void onlyWritablePathsChangeAndNoneBecomesSetUid() throws Exception {
    for (String name : List.of("file", "fixed", "secret")) {
      sendFile(name, "after");
    }
    send(Message.Kind.REMOVED, "folder", "");
    apply();

    assertThat(work.resolve("file")).hasContent("after");
    assertThat(Files.getAttribute(work.resolve("file"), "unix:mode")).isEqualTo(0100755);
    assertThat(work.resolve("fixed")).hasContent("before");
    assertThat(work.resolve("secret")).hasContent("before");
    assertThat(work.resolve("folder")).doesNotExist();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"../outside", "/outside", "link/outside", "new/outside", "missing/file", ""})
  void aPathOutsideTheFoldersThatWereSentIsRefused(String name) throws IOException {
    send(Message.Kind.LINK, "new", top.toString());

    assertThatThrownBy(() -> sendFile(name, "after")).isInstanceOf(ProtocolException.class);
  }

  @Test
  void aFolderTakesALinksPlaceWithoutFollowingIt() throws Exception {
    send(Message.Kind.FOLDER, "link", "");
    sendFile("link/outside", "after");
    apply();

    assertThat(work.resolve("link/outside")).hasContent("after");
    assertThat(top.resolve("outside")).hasContent("before");
  }

  @Test
  void aLinkPutInAFoldersPlaceMeanwhileIsNotFollowed() throws Exception {
    send(Message.Kind.FOLDER, "folder", "");
    sendFile("folder/new", "after");
    Files.delete(work.resolve("folder"));
    Files.createSymbolicLink(work.resolve("folder"), top);

    assertThatThrownBy(this::apply).hasMessageContaining("also changed outside");
    assertThat(top.resolve("new")).doesNotExist();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anEditOfTheHostIsNeitherOverwrittenNorDeleted(boolean toolWrites) throws Exception {
    sendFile("another", "after");
    if (toolWrites) {
      sendFile("file", "after");
    } else {
      send(Message.Kind.REMOVED, "file", "");
    }
    Files.writeString(work.resolve("file"), "the user's edit");

    assertThatThrownBy(this::apply).hasMessageContaining(work + "/file was also changed");
    assertThat(work.resolve("file")).hasContent("the user's edit");
    assertThat(work.resolve("another")).doesNotExist();
  }

  @Test
  void whatTheToolLeftAloneKeepsTheHostsEdits() throws Exception {
    send(Message.Kind.REMOVED, "folder", "");
    Files.writeString(work.resolve("file"), "edited");
    Files.writeString(work.resolve("folder/added"), "added");
    apply();

    assertThat(work.resolve("file")).hasContent("edited");
    assertThat(work.resolve("folder/added")).hasContent("added");
  }

  /** Ends a checkpoint, and begins the next. */
  private List<Path> checkpoint() throws IOException, RungException {
    download.receive(Message.of(Message.Kind.DONE));
    List<Path> conflicts = download.applyAsCheckpoint();
    download.close();
    download = new Download(upload, top);
    send(Message.Kind.FOLDER, "", "");
    return conflicts;
  }

  @Test
  void eachCheckpointStartsFromTheLast() throws Exception {
    send(Message.Kind.FOLDER, "new", "");
    sendFile("new/inner", "first");
    sendFile("new0", "beside");
    assertThat(checkpoint()).isEmpty();
    send(Message.Kind.FOLDER, "new", "");
    sendFile("new/inner", "second");
    assertThat(checkpoint()).isEmpty();
    assertThat(work.resolve("new/inner")).hasContent("second");

    sendFile("new", "a file now");
    assertThat(checkpoint()).isEmpty();
    assertThat(work.resolve("new")).hasContent("a file now");
    assertThat(work.resolve("new0")).hasContent("beside");
  }

  @Test
  void aCheckpointLeavesOutOnlyWhatHasAlsoChangedOnTheHost() throws Exception {
    sendFile("file", "after");
    sendFile("another", "after");
    send(Message.Kind.FOLDER, "new", "");
    sendFile("new/inner", "after");
    Files.writeString(work.resolve("file"), "the user's edit");
    Files.writeString(work.resolve("new"), "the user's file");

    assertThat(checkpoint()).containsExactly(work.resolve("file"), work.resolve("new"));
    assertThat(work.resolve("file")).hasContent("the user's edit");
    assertThat(work.resolve("new")).hasContent("the user's file");
    assertThat(work.resolve("another")).hasContent("after");
  }

  @Test
  void checkpointsTogetherStayWithinTheBound() throws Exception {
    sendFile("first", "x".repeat(60));
    checkpoint();
    sendFile("second", "x".repeat(60));

    assertThatThrownBy(this::checkpoint).hasMessageContaining("more than 100B");
    assertThat(work.resolve("second")).doesNotExist();
  }

  @Test
  void aPodCanRemoveNeitherAGrantNorWhatItMayNotWrite() throws Exception {
    download.close();
    download = new Download(upload, top);
    assertThatThrownBy(() -> send(Message.Kind.REMOVED, "", ""))
        .isInstanceOf(ProtocolException.class);
    for (String name : List.of("fixed", "secret", "link/outside")) {
      send(Message.Kind.REMOVED, name, "");
    }
    apply();

    for (String name : List.of("fixed", "secret", "link/outside")) {
      assertThat(work.resolve(name)).hasContent("before");
    }
  }

  @Test
  void contentPastTheBoundIsRefusedEachWay() throws IOException {
    sendFile("first", "x".repeat(100));
    assertThatThrownBy(() -> sendFile("second", "x")).hasMessageContaining("more than 100B");

    GrantedTree tree =
        GrantedTree.ofGrants(
            SandboxSpec.builder().files(List.of(FileGrant.read(work.toString(), true))).build());
    assertThatThrownBy(() -> Upload.scan(tree, 10)).hasMessageContaining("max-transfer");
  }
}
