package aegis.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.List;
import java.util.Random;

/** A program, its input, and the output that it must give. Both sides of a row do the same job. */
final class Job {
  static final Job TRUE = new Job("true", List.of("/usr/bin/true"), new byte[0], new byte[0]);
  static final Job STREAM = copying(4 << 20);

  final String name;
  final List<String> command;
  final byte[] input;
  private final byte[] output;

  private Job(String name, List<String> command, byte[] input, byte[] output) {
    this.name = name;
    this.command = command;
    this.input = input;
    this.output = output;
  }

  static Job printing(String name, String output, String... command) {
    return new Job(name, List.of(command), new byte[0], output.getBytes(UTF_8));
  }

  private static Job copying(int size) {
    byte[] bytes = new byte[size];
    new Random(1).nextBytes(bytes);
    return new Job("stream", List.of("/usr/bin/cat"), bytes, bytes);
  }

  boolean isExpectedOutput(byte[] answer) {
    return Arrays.equals(answer, output);
  }
}
