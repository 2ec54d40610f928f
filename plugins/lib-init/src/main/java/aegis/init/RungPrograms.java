package aegis.init;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.spi.RungContext;
import aegis.spi.RungException;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * Finds the external programs that a rung uses, and runs them to ask for facts such as their
 * version.
 */
public final class RungPrograms {
  private static final Duration TIMEOUT = Duration.ofMinutes(2);

  private RungPrograms() {}

  /**
   * Returns the program that the option names, or else the first of the default names that is
   * installed.
   */
  public static Path find(
      RungContext context, String option, String debianPackage, String... defaultNames)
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
    return Arrays.stream(defaultNames)
        .flatMap(name -> Stream.of(name, "/usr/sbin/" + name))
        .flatMap(name -> context.findProgram(name).stream())
        .findFirst()
        .orElseThrow(
            () ->
                new RungException(
                    (defaultNames.length == 1
                            ? defaultNames[0] + " is not"
                            : "neither " + String.join(" nor ", defaultNames) + " is")
                        + " on PATH",
                    debianPackage.startsWith("https:")
                        ? "Get it from " + debianPackage
                        : "Install it: sudo apt-get install " + debianPackage));
  }

  /** As {@link #find}, with every link followed, so that it can be mounted in a jail. */
  public static Path findReal(
      RungContext context, String option, String debianPackage, String... defaultNames)
      throws RungException {
    Path program = find(context, option, debianPackage, defaultNames);
    try {
      return program.toRealPath();
    } catch (IOException e) {
      throw new RungException(program + " has gone", "Install it again", e);
    }
  }

  /** Runs a program to its end, and returns its output, which must fit in a pipe's buffer. */
  public static String ask(Path program, String fix, String... arguments) throws RungException {
    List<String> command = new ArrayList<>(List.of(program.toString()));
    Collections.addAll(command, arguments);
    try {
      Process process =
          new ProcessBuilder(command)
              .redirectInput(ProcessBuilder.Redirect.from(new File("/dev/null")))
              .redirectErrorStream(true)
              .start();
      if (!process.waitFor(TIMEOUT.toSeconds(), TimeUnit.SECONDS)) {
        process.destroyForcibly();
        throw new RungException(program + " does not answer", fix);
      }
      String answer = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
      if (process.exitValue() != 0) {
        throw new RungException(program + " failed: " + answer.replace('\n', ' '), fix);
      }
      return answer;
    } catch (IOException e) {
      throw new RungException(program + " cannot be started: " + e.getMessage(), fix, e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new RungException("interrupted while asking " + program, "", e);
    }
  }
}
