package aegis.daemon.call;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A command that the client asks the daemon to serve.
 *
 * @param joinsOutput whether the client's stdout and stderr are one file, pipe or terminal
 * @param home the real path of the client's distribution
 */
public record CallRequest(
    boolean joinsOutput,
    Path home,
    Path state,
    Path directory,
    List<String> arguments,
    Map<String, String> variables) {
  /** The first field of every version. Raise it when the fields or a call's frames change. */
  static final int PROTOCOL = 1;

  private static final int FIXED_FIELDS = 6;

  /**
   * Reads fields of UTF-8, each of which ends in a NUL: the version, {@code joinsOutput} as 0 or 1,
   * the number of arguments, the three folders, the arguments, and the variables as NAME=VALUE.
   */
  static CallRequest parse(byte[] payload) throws DeclinedException {
    List<String> fields = split(payload);
    if (fields.isEmpty() || !fields.get(0).equals(Integer.toString(PROTOCOL))) {
      throw new DeclinedException("it is of another version");
    }
    try {
      int end = FIXED_FIELDS + Integer.parseInt(fields.get(2));
      List<String> arguments = List.copyOf(fields.subList(FIXED_FIELDS, end));
      Map<String, String> variables = new HashMap<>();
      for (String variable : fields.subList(end, fields.size())) {
        int equals = variable.indexOf('=');
        if (equals > 0) {
          variables.putIfAbsent(variable.substring(0, equals), variable.substring(equals + 1));
        }
      }
      Path directory = Path.of(fields.get(5));
      if (!directory.isAbsolute()) {
        throw new DeclinedException("the working directory cannot be reached by its path");
      }
      return new CallRequest(
          fields.get(1).equals("1"),
          Path.of(fields.get(3)),
          directory.resolve(fields.get(4)),
          directory,
          arguments,
          Map.copyOf(variables));
    } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
      throw new DeclinedException("the request is malformed", e);
    }
  }

  private static List<String> split(byte[] payload) throws DeclinedException {
    String text = new String(payload, UTF_8);
    if (!Arrays.equals(text.getBytes(UTF_8), payload)) {
      throw new DeclinedException("an argument, a variable or a folder's name is not UTF-8");
    }
    List<String> fields = Arrays.asList(text.split("\0", -1));
    if (!fields.get(fields.size() - 1).isEmpty()) {
      throw new DeclinedException("the request is malformed");
    }
    return fields.subList(0, fields.size() - 1);
  }
}
