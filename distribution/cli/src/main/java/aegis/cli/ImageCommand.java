package aegis.cli;

import aegis.host.Aegis;
import aegis.spi.ImageStore;
import aegis.spi.StoredImage;
import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The commands on the store of container images. */
@Command(
    name = "image",
    description = "Pull, import, list and remove the container images that tools run in.",
    synopsisSubcommandLabel = "ACTION",
    subcommands = {
      ImageCommand.Pull.class,
      ImageCommand.Import.class,
      ImageCommand.ListAll.class,
      ImageCommand.Remove.class
    },
    footer = {
      "%nExample:",
      "  aegis image pull python:3.12-slim",
      "  aegis run --image python:3.12-slim -- python3 -V"
    })
final class ImageCommand extends Subcommand {
  @Override
  int execute() {
    return misused("image needs an action: pull, import, list or remove. See: aegis image --help");
  }

  /** A command on the store, whose errors are written for the operator. */
  abstract static class OnStore extends Subcommand {
    abstract void use(ImageStore store) throws IOException;

    @Override
    final int execute() {
      try (Aegis host = Installation.host()) {
        use(host.images());
        return 0;
      } catch (IOException e) {
        Logging.trace(e);
        return failed(String.valueOf(e.getMessage()), e);
      }
    }

    static void print(StoredImage image) {
      new Table().add(image.digest(), String.join(", ", image.names())).print("");
    }
  }

  @Command(name = "pull", description = "Download an image from its registry.")
  static final class Pull extends OnStore {
    @Parameters(paramLabel = "REFERENCE", description = "[REGISTRY/]NAME[:TAG][@DIGEST]")
    private String reference = "";

    @Override
    void use(ImageStore store) throws IOException {
      print(store.pull(reference, Subcommand::say));
    }
  }

  @Command(name = "import", description = "Add the output of docker save, or an OCI archive.")
  static final class Import extends OnStore {
    @Parameters(paramLabel = "FILE", description = "The archive, or - for stdin.")
    private String file = "";

    @Option(
        names = "--name",
        paramLabel = "NAME",
        description = "Name the image, in place of the archive's names.")
    private @Nullable String name;

    @Override
    void use(ImageStore store) throws IOException {
      Path archive = Path.of(file.equals("-") ? "/dev/stdin" : file);
      store
          .importArchive(archive, Optional.ofNullable(name), Subcommand::say)
          .forEach(OnStore::print);
    }
  }

  @Command(name = "list", description = "Show each image, with its digest and its size.")
  static final class ListAll extends OnStore {
    @Option(names = "--json", description = "Print one JSON object.")
    private boolean json;

    @Override
    void use(ImageStore store) throws IOException {
      List<StoredImage> all = store.list();
      if (json) {
        JsonPrinter.print(
            out -> JsonPrinter.objects(out, "images", all, one -> fields -> write(one, fields)));
      } else if (all.isEmpty()) {
        say("there is no image. Fetch one: aegis image pull NAME");
      } else {
        Table table = new Table().add("NAME", "SIZE", "DIGEST");
        for (StoredImage image : all) {
          String size = String.format(Locale.ROOT, "%.1fMiB", image.size() / (double) (1 << 20));
          (image.names().isEmpty() ? List.of("-") : image.names())
              .forEach(name -> table.add(name, size, image.digest()));
        }
        table.print("");
      }
    }

    private static void write(StoredImage image, JsonGenerator json) throws IOException {
      json.writeStringField("digest", image.digest());
      JsonPrinter.strings(json, "names", image.names());
      json.writeNumberField("size", image.size());
    }
  }

  @Command(name = "remove", description = "Delete images that are not in use.")
  static final class Remove extends OnStore {
    @Parameters(arity = "1..*", paramLabel = "IMAGE", description = "A name or a digest.")
    private List<String> references = new ArrayList<>();

    @Override
    void use(ImageStore store) throws IOException {
      for (String reference : references) {
        store.remove(reference, Subcommand::say);
      }
    }
  }
}
