package aegis.rung.kubernetes;

import aegis.init.PodInit;
import aegis.rung.kubernetes.image.InitImage;
import aegis.spi.RungException;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/**
 * {@code java -jar aegis-rung-kubernetes.jar FILE} writes the init's image, and prints its name.
 */
public final class InitImageCommand {
  private InitImageCommand() {}

  /** Takes the file to write. */
  public static void main(String[] arguments) {
    if (arguments.length != 1 || arguments[0].startsWith("-")) {
      System.err.println(
          "Usage: java -jar aegis-rung-kubernetes-*.jar FILE\n"
              + "Writes the init's image to FILE as an archive, and prints the image's name.");
      System.exit(2);
    }
    try {
      InitImage image = InitImage.ofThisBuild();
      Files.write(Path.of(arguments[0]), image.archive(), StandardOpenOption.CREATE_NEW);
      System.out.println(image.name());
    } catch (IOException | InvalidPathException e) {
      String cause = e instanceof FileAlreadyExistsException ? "it exists" : e.toString();
      System.err.println(
          PodInit.printable(
              "aegis: %s was not written: %s. Name a new file in a folder that you can write"
                  .formatted(arguments[0], cause)));
      System.exit(1);
    } catch (RungException e) {
      System.err.println("aegis: " + e.reason() + ". " + e.fix());
      System.exit(1);
    }
  }
}
