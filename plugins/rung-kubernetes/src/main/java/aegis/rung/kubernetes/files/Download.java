package aegis.rung.kubernetes.files;

import static java.util.Objects.requireNonNull;

import aegis.linux.StaleResources;
import aegis.spi.RungException;
import java.io.Closeable;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Takes the changes to writable files from a pod, and keeps them in a file of the cache until all
 * have arrived. Nothing that the pod sends is trusted.
 */
public final class Download implements Closeable {
  /** A file as the tool left it, and where its content lies in the spool. */
  record Received(FileEntry entry, long offset, long size) {}

  private final Upload upload;
  private final TransferBudget budget;
  private final TransferBudget removals = new TransferBudget(0);
  private final Deque<Path> awaited;
  private final NavigableMap<Path, Received> files = new TreeMap<>();
  private final Set<Path> removed = new HashSet<>();
  private final FileChannel spool;
  private @Nullable Received receiving;

  public Download(Upload upload, Path cache) throws IOException {
    this.upload = upload;
    budget = new TransferBudget(upload.maxBytes());
    awaited = new ArrayDeque<>(upload.tree().writableRoots());
    // On Linux, the JDK removes the name at once, so a host that is killed leaves nothing.
    spool =
        FileChannel.open(
            cache.resolve(StaleResources.newName()),
            StandardOpenOption.CREATE_NEW,
            StandardOpenOption.READ,
            StandardOpenOption.WRITE,
            StandardOpenOption.DELETE_ON_CLOSE);
  }

  /** Returns the messages that ask the connector for the files. */
  public List<Message> requests() {
    return upload.tree().writableRoots().stream()
        .map(
            root ->
                new FileEntry(Message.Kind.COLLECT, root, 0, Instant.EPOCH, "")
                    .as(Message.Kind.COLLECT, upload.tree().prefix()))
        .toList();
  }

  /** Takes the connector's next message about files. Returns whether all have now arrived. */
  public boolean receive(Message message) throws IOException {
    Path root = awaited.peek();
    if (root == null) {
      throw unexpected();
    }
    switch (message.kind()) {
      case CONTENT -> addContent(message.payload());
      case FOLDER, REGULAR, LINK, REMOVED ->
          addEntry(FileEntry.of(message, upload.tree().prefix()), root);
      case DONE -> {
        receiving = null;
        awaited.remove();
      }
      default -> throw unexpected();
    }
    return awaited.isEmpty();
  }

  private void addEntry(FileEntry entry, Path root) throws IOException {
    Path path = entry.path();
    boolean isRemoved = entry.kind() == Message.Kind.REMOVED;
    HostFile original = upload.originals().get(path);
    boolean keepsKind = original != null && original.entry().kind() == entry.kind();
    if (!path.startsWith(root)
        || files.containsKey(path)
        || removed.contains(path)
        || !(isRemoved || path.equals(root) || isFolder(requireNonNull(path.getParent())))
        || (!keepsKind && upload.tree().holdsWriteGrant(path))) {
      throw unexpected();
    }
    receiving = null;
    if (isRemoved) {
      removals.addFile(entry);
      removed.add(path);
      return;
    }
    budget.addFile(entry);
    Received file = new Received(entry, spool.position(), 0);
    files.put(path, file);
    receiving = entry.kind() == Message.Kind.REGULAR ? file : null;
  }

  private boolean isFolder(Path path) {
    Received file = files.get(path);
    return file != null && file.entry().isFolder();
  }

  private void addContent(byte[] part) throws IOException {
    Received file = receiving;
    if (file == null || part.length == 0) {
      throw unexpected();
    }
    budget.addBytes(part.length);
    for (ByteBuffer rest = ByteBuffer.wrap(part); rest.hasRemaining(); ) {
      spool.write(rest);
    }
    files.put(
        file.entry().path(),
        new Received(file.entry(), file.offset(), spool.position() - file.offset()));
  }

  private static ProtocolException unexpected() {
    return new ProtocolException("the pod sent a file that it was not asked for, or out of order");
  }

  /** Writes all of the tool's changes to the host's files, or none if one meets a conflict. */
  public void apply() throws RungException {
    new WriteBack(upload, files, removed, spool).writeAllOrNone();
  }

  /**
   * Writes the changes of a tool that goes on, so that a later download starts from them. The files
   * as a whole must stay within the bounds, or no new pod could be given them.
   *
   * @return the paths that were left out, since someone else has changed them too
   */
  public List<Path> applyAsCheckpoint() throws IOException, RungException {
    if (files.isEmpty() && removed.isEmpty()) {
      return List.of();
    }
    TransferBudget whole = new TransferBudget(upload.maxBytes());
    for (HostFile kept : upload.originals().values()) {
      if (!files.containsKey(kept.entry().path()) && !removed.contains(kept.entry().path())) {
        whole.addFile(kept.entry());
        whole.addBytes(kept.size());
      }
    }
    for (Received file : files.values()) {
      whole.addFile(file.entry());
      whole.addBytes(file.size());
    }
    return new WriteBack(upload, files, removed, spool).writeAroundConflicts();
  }

  @Override
  public void close() throws IOException {
    spool.close();
  }
}
