package aegis.cli;

import java.nio.file.InvalidPathException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Parses the usual command lines of {@code run} and {@code call}, since picocli's reflection takes
 * longer than making the sandbox. It leaves all others to picocli, including each with a mistake.
 * {@code QuickParserTest} checks that the two agree.
 */
final class QuickParser {
  private static final Set<String> REPEATABLE =
      Set.of("--read", "--write", "--hide", "--env", "--option", "--network", "--arg");

  private QuickParser() {}

  /** Returns the command with its flags set, unless picocli must parse these arguments. */
  static Optional<ToolCommand> parse(List<String> arguments) {
    ToolCommand command =
        switch (arguments.isEmpty() ? "" : arguments.get(0)) {
          case "run" -> new RunCommand();
          case "call" -> new CallCommand();
          default -> null;
        };
    try {
      return command != null && fill(command, arguments.subList(1, arguments.size()))
          ? Optional.of(command)
          : Optional.empty();
    } catch (InvalidPathException e) {
      return Optional.empty();
    }
  }

  private static boolean fill(ToolCommand command, List<String> words) {
    int next = 0;
    if (command instanceof CallCommand call) {
      if (!isValue(words, next)) {
        return false;
      }
      call.setName(words.get(next++));
    }
    Set<String> seen = new HashSet<>();
    while (next < words.size()
        && words.get(next).startsWith("--")
        && !words.get(next).equals("--")) {
      String flag = words.get(next++);
      if (!seen.add(flag) && !REPEATABLE.contains(flag)) {
        return false;
      }
      if (flag.equals("--json")) {
        command.setJson();
      } else if (!isValue(words, next) || !command.set(flag, words.get(next++))) {
        return false;
      }
    }
    if (!(command instanceof RunCommand run)) {
      return next == words.size();
    }
    if (next < words.size() && words.get(next).equals("--")) {
      next++;
    }
    run.setWords(words.subList(next, words.size()));
    return isValue(words, next);
  }

  private static boolean isValue(List<String> words, int index) {
    return index < words.size() && !words.get(index).isEmpty() && !words.get(index).startsWith("-");
  }
}
