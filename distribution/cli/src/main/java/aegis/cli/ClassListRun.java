package aegis.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Goes through the commands that must start quickly, so that {@code bin/aegis} learns which classes
 * they load. It is given a scratch folder, which is also its state folder.
 */
public final class ClassListRun {
  private ClassListRun() {}

  /** Rehearses. Where no rung is usable the commands fail, and fewer classes are learnt. */
  public static void main(String[] arguments) throws IOException {
    Path folder = Path.of(arguments[0]);
    Path config = folder.resolve(Installation.CONFIG);
    Files.writeString(
        config, "tools: {echo: {command: [echo, '{word}'], parameters: {word: {type: string}}}}");
    Installation.loadHostAhead();
    execute("run", "--read", config.toString(), "--time", "10s", "--", "true");
    execute("call", "echo", "--config", config.toString(), "--arg", "word=a", "--json");
    System.exit(0);
  }

  private static void execute(String... arguments) {
    Main.parser(List.of(arguments)).execute(arguments);
  }
}
