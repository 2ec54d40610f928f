package aegis.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Runs the commands that must start quickly, so that {@link ClassArchiver} can record which classes
 * they load.
 */
public final class ClassListRun {
  private ClassListRun() {}

  /** Takes a scratch folder. If no rung is usable, the commands fail and load fewer classes. */
  public static void main(String[] arguments) throws IOException {
    Path folder = Path.of(arguments[0]);
    Path config = folder.resolve(Installation.CONFIG);
    Files.writeString(
        config, "tools: {echo: {command: [echo, '{word}'], parameters: {word: {type: string}}}}");
    Start.prepare(List.of("run"));
    execute("run", "--read", config.toString(), "--time", "10s", "--", "true");
    execute("call", "echo", "--config", config.toString(), "--arg", "word=a", "--json");
    Main.main(new String[] {"workspace", "list", "--json"});
  }

  private static void execute(String... arguments) {
    QuickParser.parse(List.of(arguments)).orElseThrow().call();
    Main.parser(List.of(arguments)).parseArgs(arguments);
  }
}
