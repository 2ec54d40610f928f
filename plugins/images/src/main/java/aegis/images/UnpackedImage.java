package aegis.images;

import aegis.images.format.ImageConfig;
import aegis.images.unpack.RootBuilder;
import aegis.images.unpack.UnpackBudget;
import aegis.spi.StoredImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.TreeMap;
import java.util.stream.Stream;

/** An image's folder in the store: its root, its record, and the marks of its users. */
record UnpackedImage(
    String digest, List<String> names, Path folder, Properties record, ImageUsers users)
    implements StoredImage {
  private static final String RECORD = "image";

  static UnpackedImage read(StoreFolder store, String digest, NameTable names, ImageUsers users)
      throws IOException {
    Path folder = store.image(digest);
    return new UnpackedImage(
        digest, names.namesOf(digest), folder, StoreFolder.read(folder.resolve(RECORD)), users);
  }

  /** Fills an empty folder from layers that are in the store. */
  static void build(Path folder, ImageConfig config, StoreFolder store) throws IOException {
    UnpackBudget budget = new UnpackBudget();
    RootBuilder root = new RootBuilder(folder.resolve("root"), budget);
    for (String layer : config.layers()) {
      root.apply(store.layer(layer));
    }
    Properties record = new Properties();
    record.setProperty("directory", root.makeFolder(config.workingDirectory()));
    root.finish();
    record.setProperty("size", Long.toString(budget.bytes()));
    putList(record, "layer", config.layers());
    putList(record, "variable", config.environment());
    putList(record, "word", config.command());
    putList(record, "entrypoint", config.entrypoint());
    StoreFolder.write(folder.resolve(RECORD), record);
    Files.createDirectory(folder.resolve(ImageUsers.FOLDER));
  }

  private static void putList(Properties record, String key, List<String> values) {
    for (int index = 0; index < values.size(); index++) {
      record.setProperty(key + "." + index, values.get(index));
    }
  }

  private static List<String> list(Properties record, String key) {
    return Stream.iterate(0, index -> index + 1)
        .map(index -> record.getProperty(key + "." + index))
        .takeWhile(Objects::nonNull)
        .toList();
  }

  /** Returns the layers of the image in a folder. One whose record is lost has none. */
  static List<String> layersOf(Path folder) {
    try {
      return list(StoreFolder.read(folder.resolve(RECORD)), "layer");
    } catch (IOException damaged) {
      return List.of();
    }
  }

  @Override
  public Path root() {
    return folder.resolve("root");
  }

  @Override
  public long size() {
    return Long.parseLong(record.getProperty("size", "0"));
  }

  @Override
  public Map<String, String> environment() {
    Map<String, String> variables = new TreeMap<>();
    for (String variable : list(record, "variable")) {
      int equals = variable.indexOf('=');
      variables.put(variable.substring(0, equals), variable.substring(equals + 1));
    }
    return variables;
  }

  @Override
  public List<String> command() {
    return list(record, "word");
  }

  @Override
  public List<String> entrypoint() {
    return list(record, "entrypoint");
  }

  @Override
  public String workingDirectory() {
    return record.getProperty("directory", "/");
  }

  @Override
  public Runnable hold() throws IOException {
    return users.hold(folder);
  }

  @Override
  public void keepFor(Path owner) throws IOException {
    ImageUsers.keepFor(folder, owner);
  }
}
