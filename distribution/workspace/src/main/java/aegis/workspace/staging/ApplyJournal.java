package aegis.workspace.staging;

import aegis.workspace.files.FileEntry;
import aegis.workspace.files.StoredFiles;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;

/**
 * The plan of an apply that has begun. The file's name says how far it has come, so that a full
 * disk cannot keep that from being recorded.
 *
 * @param scratch the name of the folder, in each real one, that holds the new and the old files
 * @param isComplete whether every staged change is in it
 */
record ApplyJournal(String scratch, boolean isComplete, List<Operation> operations) {
  enum Phase {
    /** New files are being copied beside the real ones, none of which has changed. */
    PREPARING,
    /** Files are being renamed into place. */
    COMMITTING,
    /** The real folders are as they should be, and only the scratch folders remain. */
    COMMITTED;

    Path file(Path workspace) {
      return workspace.resolve("apply-" + name().toLowerCase(Locale.ROOT) + ".json");
    }
  }

  /**
   * One change.
   *
   * @param number names its files in the scratch folder
   * @param folder the index of the staged folder
   * @param before the real file's mode, or 0 if there is none
   * @param changed the real file's ctime
   * @param after the staged file's mode, or 0
   */
  record Operation(int number, int folder, String path, int before, long changed, int after) {
    boolean wasFolder() {
      return (before & FileEntry.TYPE) == FileEntry.FOLDER;
    }

    boolean isFolder() {
      return (after & FileEntry.TYPE) == FileEntry.FOLDER;
    }

    boolean removes() {
      return before != 0 && !(wasFolder() && isFolder());
    }

    /** Such a file is moved aside just before the new one comes, so it is hardly ever missing. */
    boolean isReplacedInPlace() {
      return removes() && adds() && !wasFolder();
    }

    boolean adds() {
      return after != 0 && !(wasFolder() && isFolder());
    }
  }

  static ApplyJournal of(
      List<StagedFolder> folders, List<StagedChange> changes, boolean isComplete) {
    List<Operation> operations = new ArrayList<>();
    for (StagedChange change : changes) {
      FileEntry before = change.before();
      FileEntry after = change.after();
      operations.add(
          new Operation(
              operations.size(),
              folders.indexOf(change.folder()),
              change.path(),
              before == null ? 0 : before.mode(),
              before == null ? 0 : before.changed(),
              after == null ? 0 : after.mode()));
    }
    String scratch = ".aegis-apply-%016x".formatted(ThreadLocalRandom.current().nextLong());
    return new ApplyJournal(scratch, isComplete, operations);
  }

  static Optional<ApplyJournal> read(Path file) throws IOException {
    JsonNode stored = StoredFiles.read(file).orElse(null);
    if (stored == null) {
      return Optional.empty();
    }
    String scratch = stored.path("scratch").asText();
    if (!scratch.matches("\\.aegis-apply-\\p{XDigit}+")) {
      throw new IOException(file + " is damaged");
    }
    List<Operation> operations = new ArrayList<>();
    for (JsonNode n : stored.path("operations")) {
      operations.add(
          new Operation(
              operations.size(),
              n.path(0).asInt(),
              n.path(1).asText(),
              n.path(2).asInt(),
              n.path(3).asLong(),
              n.path(4).asInt()));
    }
    return Optional.of(new ApplyJournal(scratch, stored.path("complete").asBoolean(), operations));
  }

  void write(Path file) throws IOException {
    ObjectNode document =
        StoredFiles.newDocument().put("scratch", scratch).put("complete", isComplete);
    ArrayNode list = document.putArray("operations");
    for (Operation each : operations) {
      list.addArray()
          .add(each.folder())
          .add(each.path())
          .add(each.before())
          .add(each.changed())
          .add(each.after());
    }
    StoredFiles.write(file, document);
  }
}
