package aegis.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.util.stream.Collectors;

/** Runs one job after another in a running {@code sh}. */
final class SessionShell {
  private static final String STATUS = "status: ";

  private final OutputStream commands;
  private final BufferedReader output;

  SessionShell(OutputStream stdin, InputStream stdout) {
    commands = stdin;
    output = new BufferedReader(new InputStreamReader(stdout, UTF_8));
  }

  /** Throws unless the job succeeds, with its expected output. */
  void run(Job job) throws IOException {
    String command =
        job.command.stream()
            .map(word -> "'" + word.replace("'", "'\\''") + "'")
            .collect(Collectors.joining(" "));
    commands.write((command + " </dev/null; echo \"" + STATUS + "$?\"\n").getBytes(UTF_8));
    commands.flush();
    StringBuilder answer = new StringBuilder();
    String line;
    while ((line = output.readLine()) != null && !line.contains(STATUS)) {
      answer.append(line).append('\n');
    }
    if (!(STATUS + 0).equals(line) || !job.isExpectedOutput(answer.toString().getBytes(UTF_8))) {
      throw new IOException(job.name + " gave a wrong answer: " + answer + line);
    }
  }
}
