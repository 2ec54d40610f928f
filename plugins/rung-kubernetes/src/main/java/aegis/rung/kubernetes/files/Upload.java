package aegis.rung.kubernetes.files;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import aegis.linux.PinnedFile;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/** Copies the granted files into a pod. It follows no link, and leaves out what is hidden. */
public final class Upload {
  /** The most files that go each way. */
  public static final int MAX_FILES = 100_000;

  private final GrantedTree tree;
  private final long maxBytes;
  private final NavigableMap<Path, HostFile> files = new TreeMap<>();

  private Upload(GrantedTree tree, long maxBytes) {
    this.tree = tree;
    this.maxBytes = maxBytes;
  }

  /** Lists the granted files, or throws before anything is sent if they are too many. */
  public static Upload scan(GrantedTree tree, long maxBytes) throws IOException {
    Upload upload = new Upload(tree, maxBytes);
    TransferBudget budget = new TransferBudget(maxBytes);
    Deque<Path> folders = new ArrayDeque<>();
    for (Path root : tree.roots()) {
      HostFile.inParent(root, place -> upload.add(root, place, budget)).ifPresent(folders::add);
    }
    while (!folders.isEmpty()) {
      upload.list(folders.pop(), folders, budget);
    }
    for (Map.Entry<Path, GrantedTree.Access> rule : tree.rules().entrySet()) {
      HostFile file = upload.files.get(rule.getKey());
      if (rule.getValue() != GrantedTree.Access.HIDDEN
          && (file == null || file.entry().kind() == Message.Kind.LINK)) {
        throw new IOException(
            rule.getKey()
                + " is gone or unreadable, or is no longer a plain file or folder. Restore it");
      }
    }
    return upload;
  }

  private void list(Path folder, Deque<Path> folders, TransferBudget budget) throws IOException {
    try (PinnedFile pinned = PinnedFile.at(folder.toString());
        DirectoryStream<Path> places = Files.newDirectoryStream(pinned.path())) {
      for (Path place : places) {
        add(folder.resolve(requireNonNull(place.getFileName())), place, budget)
            .ifPresent(folders::add);
      }
    } catch (DirectoryIteratorException e) {
      throw e.getCause();
    } catch (IOException e) {
      forgetIfGone(folder, e);
    }
  }

  /** Returns the path if it is a folder to list. What this user cannot read, no tool may. */
  private Optional<Path> add(Path path, Path place, TransferBudget budget) throws IOException {
    if (tree.rules().get(path) == GrantedTree.Access.HIDDEN) {
      return Optional.empty();
    }
    HostFile file = HostFile.examine(path, place).orElse(null);
    if (file == null
        || (file.entry().kind() != Message.Kind.LINK && !Files.isReadable(place))
        || (file.entry().isFolder() && !Files.isExecutable(place))) {
      return Optional.empty();
    }
    HostFile.spelling(path, path);
    budget.addFile(file.entry());
    budget.addBytes(file.size());
    files.put(path, file);
    return file.entry().isFolder() ? Optional.of(path) : Optional.empty();
  }

  /** Others may work in a granted folder while it is copied. */
  private void forgetIfGone(Path path, IOException failure) throws IOException {
    if (Files.exists(path, NOFOLLOW_LINKS) || tree.rules().containsKey(path)) {
      throw failure;
    }
    files.remove(path);
  }

  /** Sends the files. A folder gets its mode last, since that may forbid filling it. */
  public void send(Message.Sender pod) throws IOException {
    TransferBudget budget = new TransferBudget(maxBytes);
    for (HostFile file : List.copyOf(files.values())) {
      FileEntry entry = file.entry();
      if (entry.kind() == Message.Kind.REGULAR) {
        sendFile(entry, pod, budget);
      } else {
        pod.send(entry.as(entry.kind(), tree.prefix()));
      }
    }
    for (HostFile file : files.descendingMap().values()) {
      if (file.entry().isFolder()) {
        pod.send(file.entry().as(Message.Kind.ATTRIBUTES, tree.prefix()));
      }
    }
    if (tree.hasWritable()) {
      pod.send(Message.of(Message.Kind.DONE));
    }
  }

  private void sendFile(FileEntry entry, Message.Sender pod, TransferBudget budget)
      throws IOException {
    InputStream opened;
    try (PinnedFile pinned = PinnedFile.at(entry.path().toString())) {
      if (!Files.isRegularFile(pinned.path())) {
        throw new IOException(entry.path() + " was replaced while it was copied. Call again");
      }
      opened = Files.newInputStream(pinned.path());
    } catch (IOException e) {
      forgetIfGone(entry.path(), e);
      return;
    }
    try (InputStream in = opened) {
      pod.send(entry.as(Message.Kind.REGULAR, tree.prefix()));
      for (byte[] part = in.readNBytes(Message.MAX_PAYLOAD);
          part.length > 0;
          part = in.readNBytes(Message.MAX_PAYLOAD)) {
        budget.addBytes(part.length);
        pod.send(new Message(Message.Kind.CONTENT, part));
      }
      pod.send(entry.as(Message.Kind.ATTRIBUTES, tree.prefix()));
    }
  }

  public GrantedTree tree() {
    return tree;
  }

  long maxBytes() {
    return maxBytes;
  }

  /** Returns the files as the host had them when they were last sent, or written back. */
  NavigableMap<Path, HostFile> originals() {
    return files;
  }
}
