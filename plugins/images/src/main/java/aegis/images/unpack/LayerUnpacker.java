package aegis.images.unpack;

import aegis.images.format.Digests;
import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;

/**
 * Unpacks a layer into numbered files and a list of its entries. No path of the layer's is used
 * here, so nothing hostile is acted on before the layer's digest has been checked.
 */
public final class LayerUnpacker {
  private LayerUnpacker() {}

  /** Fills an empty folder, and throws unless the layer's uncompressed content has this digest. */
  public static void unpack(InputStream layer, String digest, Path folder, UnpackBudget budget)
      throws IOException {
    MessageDigest hash = Digests.start();
    try (InputStream content = Compression.decode(layer);
        DataOutputStream list =
            new DataOutputStream(
                new BufferedOutputStream(Files.newOutputStream(folder.resolve(LayerEntry.LIST))))) {
      TarReader tar = new TarReader(new DigestInputStream(content, hash), "the layer " + digest);
      long number = 0;
      for (TarArchiveEntry header = tar.next(); header != null; header = tar.next()) {
        LayerEntry entry = LayerEntry.of(header, Long.toString(number++));
        budget.addEntry(entry.size());
        entry.write(list);
        if (entry.kind() == LayerEntry.Kind.FILE) {
          store(tar, entry, folder.resolve(entry.target()));
        } else {
          tar.copyTo(OutputStream.nullOutputStream());
        }
      }
      tar.finish();
    }
    Digests.require(digest, Digests.finish(hash));
  }

  private static void store(TarReader tar, LayerEntry entry, Path file) throws IOException {
    try (OutputStream out = Files.newOutputStream(file, StandardOpenOption.CREATE_NEW)) {
      tar.copyTo(out);
    }
    Files.setLastModifiedTime(file, FileTime.fromMillis(entry.modified()));
    Trees.setMode(file, entry.mode());
  }
}
