package aegis.init;

import aegis.spi.RungContext;
import aegis.spi.RungException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds the program that a rung runs. */
public final class Programs {
  private Programs() {}

  /** Returns the one that the option names, or else the first of the usual ones that is there. */
  public static Path find(RungContext context, String option, String debianPackage, String... usual)
      throws RungException {
    Optional<String> named = context.option(option);
    if (named.isPresent()) {
      return context
          .findProgram(named.get())
          .orElseThrow(
              () ->
                  new RungException(
                      named.get() + " is not on PATH, or is not a program",
                      "Install it, or correct the option \"" + option + "\""));
    }
    return Arrays.stream(usual)
        .flatMap(name -> Stream.of(name, "/usr/sbin/" + name))
        .flatMap(name -> context.findProgram(name).stream())
        .findFirst()
        .orElseThrow(
            () ->
                new RungException(
                    (usual.length == 1
                            ? usual[0] + " is not"
                            : "neither " + String.join(" nor ", usual) + " is")
                        + " on PATH",
                    debianPackage.startsWith("https:")
                        ? "Get it from " + debianPackage
                        : "Install it: sudo apt-get install " + debianPackage));
  }
}
