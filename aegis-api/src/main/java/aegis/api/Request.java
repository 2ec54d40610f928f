package aegis.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.ByteArrayInputStream;
import java.io.FilterInputStream;
import java.io.InputStream;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * All that a caller may choose about a call: its input, its arguments, and whether its output is
 * joined. Immutable.
 */
public final class Request {
  private static final Request EMPTY = new Request(new byte[0], Map.of(), false);

  private final byte[] input;
  private final Map<String, String> arguments;
  private final boolean joinsOutput;

  private Request(byte[] input, Map<String, String> arguments, boolean joinsOutput) {
    this.joinsOutput = joinsOutput;
    this.input = input;
    this.arguments = arguments;
  }

  /** Returns a request with no input and no arguments. */
  public static Request empty() {
    return EMPTY;
  }

  /** Returns a request whose input is this text, as UTF-8. */
  public static Request of(String input) {
    return new Request(input.getBytes(UTF_8), Map.of(), false);
  }

  /** Returns a request whose input is a copy of these bytes. */
  public static Request of(byte[] input) {
    return new Request(input.clone(), Map.of(), false);
  }

  /**
   * Returns a copy with a value for one of the tool's parameters. A parameter whose type is not
   * string takes its value as JSON text, such as {@code 42} or {@code true}.
   */
  public Request withArgument(String name, String value) {
    Map<String, String> more = new LinkedHashMap<>(arguments);
    more.put(requireNonNull(name), requireNonNull(value));
    return new Request(input, Collections.unmodifiableMap(more), joinsOutput);
  }

  /**
   * Returns a copy that asks for stderr to go to stdout, in the order in which the tool writes, as
   * {@code 2>&1} does. A sandbox that cannot do that keeps the two apart, so still read both.
   */
  public Request withJoinedOutput() {
    return new Request(input, arguments, true);
  }

  /** Tells whether {@link #withJoinedOutput} was called. */
  public boolean joinsOutput() {
    return joinsOutput;
  }

  /** Returns the bytes for the tool's stdin. In a session, they precede what the caller writes. */
  public InputStream input() {
    // The wrapper keeps transferTo from handing the array itself to the caller's stream.
    return new FilterInputStream(new ByteArrayInputStream(input)) {};
  }

  /** Returns the values of the tool's parameters, by name. */
  public Map<String, String> arguments() {
    return arguments;
  }
}
