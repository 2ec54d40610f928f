package aegis.host.resolve;

import aegis.host.config.Tool;
import aegis.host.rung.ProbedRung;
import aegis.spi.Feature;
import aegis.spi.ImageStore;
import aegis.spi.StoredImage;
import com.google.common.base.Suppliers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Decides how each rung would get one tool's image: from the store, by its name, or not at all. */
final class ToolImage {
  private final Tool tool;
  private final Supplier<Optional<ImageStore>> stores;
  private final Supplier<Optional<StoredImage>> stored = Suppliers.memoize(this::lookUp);

  ToolImage(Tool tool, Supplier<Optional<ImageStore>> stores) {
    this.tool = tool;
    this.stores = stores;
  }

  /**
   * Returns the image if the rung runs it from the store. For other rungs, nothing is looked up.
   */
  Optional<StoredImage> storedFor(ProbedRung rung) {
    return tool.image().isPresent() && rung.offers(Feature.STORED_IMAGES)
        ? stored.get()
        : Optional.empty();
  }

  /** Tells whether the tool's {@code cwd} can only be a folder of its image. */
  static boolean startsInImage(Tool tool) {
    return tool.image().isPresent() && !Files.exists(tool.cwd());
  }

  /** The sandbox has its own folder at each step of that path, which would cover a link. */
  private boolean hasCwd(StoredImage image) {
    Path folder = Path.of(image.root().toString(), tool.cwd().normalize().toString());
    try {
      return folder.toRealPath().equals(folder) && Files.isDirectory(folder);
    } catch (IOException missing) {
      return false;
    }
  }

  private Optional<StoredImage> lookUp() {
    try {
      Optional<ImageStore> store = stores.get();
      return store.isEmpty() ? Optional.empty() : store.get().find(tool.image().orElseThrow());
    } catch (IOException e) {
      throw ToolErrors.about(tool, "image", String.valueOf(e.getMessage()));
    }
  }

  /** Returns why a rung that has images cannot run this one as the tool asks. */
  Optional<String> obstacle(ProbedRung rung, List<String> command) {
    String name = tool.image().orElseThrow();
    Optional<StoredImage> image = storedFor(rung);
    if (startsInImage(tool) && image.isPresent() && !hasCwd(image.get())) {
      return Optional.of(
          "cwd: %s is no folder on this machine or in the image. Correct the path, and use no link of the image in it"
              .formatted(tool.cwd()));
    }
    if (image.isPresent()) {
      return command.isEmpty() && image.get().command().isEmpty()
          ? Optional.of("the image " + name + " has no ENTRYPOINT or CMD. Give a command")
          : Optional.empty();
    }
    boolean takesName = !rung.offers(Feature.STORED_IMAGES) || rung.offers(Feature.ENGINE_IMAGES);
    if (takesName && startsInImage(tool)) {
      return Optional.of(
          "cwd: %s does not exist, and only an image from the store can supply it. Create it, or correct the path"
              .formatted(tool.cwd()));
    }
    if (!rung.offers(Feature.STORED_IMAGES)) {
      return command.isEmpty()
          ? Optional.of(rung + " cannot read an image's ENTRYPOINT and CMD. Give a command")
          : Optional.empty();
    }
    if (rung.offers(Feature.ENGINE_IMAGES) && !command.isEmpty() && !tool.workspace().isUsed()) {
      return Optional.empty();
    }
    return Optional.of(
        stores.get().isEmpty()
            ? ToolResolver.NO_IMAGE_STORE
            : "the image %s is not in the store, and a call downloads nothing. Fetch it: aegis image pull %1$s"
                .formatted(name));
  }
}
