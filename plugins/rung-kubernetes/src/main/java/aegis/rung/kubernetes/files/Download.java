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
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Takes the writable grants back from a pod, and keeps them in a file of the cache until all have
 * arrived. Nothing that the pod sends is trusted.
 */
public final class Download implements Closeable {
  /** A file as the tool left it, and where its content lies in the spool. */
  record Received(FileEntry entry, long offset, long size) {}

  private final Upload upload;
  private final TransferBudget budget;
  private final Deque<Path> awaited;
  private final NavigableMap<Path, Received> files = new TreeMap<>();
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

  /** Tells whether the tool could write anything that has to come back. */
  public static boolean isNeeded(Upload upload) {
    return !upload.tree().writableRoots().isEmpty();
  }

  /** Returns the messages that ask the connector for the files. */
  public List<Message> requests() {
    return upload.tree().writableRoots().stream()
        .map(
            root ->
                new FileEntry(Message.Kind.COLLECT, root, 0, Instant.EPOCH, "")
                    .as(Message.Kind.COLLECT))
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
      case FOLDER, REGULAR, LINK, UNCHANGED -> addEntry(FileEntry.of(message), root);
      case DONE -> {
        receiving = null;
        if (!files.containsKey(awaited.remove())) {
          throw unexpected();
        }
      }
      default -> throw unexpected();
    }
    return awaited.isEmpty();
  }

  private void addEntry(FileEntry entry, Path root) throws IOException {
    Path path = entry.path();
    HostFile original = upload.originals().get(path);
    Message.Kind kind =
        entry.kind() == Message.Kind.UNCHANGED ? Message.Kind.REGULAR : entry.kind();
    boolean keepsKind = original != null && original.entry().kind() == kind;
    boolean isGrant = upload.tree().rules().get(path) == GrantedTree.Access.WRITE;
    if (!path.startsWith(root)
        || files.containsKey(path)
        || (!path.equals(root) && !isFolder(requireNonNull(path.getParent())))
        || (!keepsKind && (isGrant || entry.kind() == Message.Kind.UNCHANGED))) {
      throw unexpected();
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

  /** Writes the tool's changes to the host's files. Call it once all have arrived. */
  public void apply() throws RungException {
    new WriteBack(upload, files, spool).run();
  }

  @Override
  public void close() throws IOException {
    spool.close();
  }
}
