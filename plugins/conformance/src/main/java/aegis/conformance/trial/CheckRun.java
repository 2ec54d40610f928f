package aegis.conformance.trial;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.api.Grant;
import aegis.api.Limit;
import aegis.api.Limits;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Session;
import aegis.host.config.Tool;
import aegis.spi.Feature;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** One run of one check: a folder of its own, and ways to run the probe in and out of the rung. */
public final class CheckRun implements AutoCloseable {
  private static final Limits TIME = Limits.unset().withTime(Waiter.of(Duration.ofSeconds(60)));

  private final KitHost lab;
  private final Path folder;
  private final Deque<Runnable> undo = new ConcurrentLinkedDeque<>();

  public CheckRun(KitHost lab) throws IOException {
    this.lab = lab;
    folder = Files.createTempDirectory(lab.folder(), "");
    removeLater(folder);
  }

  public KitHost lab() {
    return lab;
  }

  public boolean offers(Feature feature) {
    return lab.features().contains(feature);
  }

  /** Returns the tools' working directory, which is not granted. */
  public Path folder() {
    return folder;
  }

  public Path folder(String name) throws IOException {
    return Files.createDirectories(folder.resolve(name));
  }

  /** Returns a word that nothing else on the machine holds. */
  public String token() {
    return "aegis-kit-" + folder.getFileName();
  }

  /** Makes a file that holds {@link #token}. */
  public Path canary(Path file) throws IOException {
    Files.writeString(file, token(), StandardOpenOption.CREATE_NEW);
    removeLater(file);
    return file;
  }

  public void removeLater(Path path) {
    undo.push(() -> KitHost.remove(path));
  }

  /** Returns a tool that is the probe taking these steps, with nothing granted. */
  public Tool.Builder tool(ProbeStep... steps) {
    return lab.tool(words(steps).toList(), folder).limits(TIME);
  }

  /** Returns a tool that runs on the system's files, even if the others run in an image. */
  public Tool.Builder program(List<String> command) {
    return lab.subject().onSystem(command, folder).limits(TIME);
  }

  public Tool.Builder shell(String script) {
    return program(List.of(systemProgram("sh"), "-c", script));
  }

  /** Returns the path of one of the system's programs, or gives up the check. */
  public String systemProgram(String name) {
    for (String place : List.of("/usr/bin", "/bin", "/usr/local/bin")) {
      Path program = Path.of(place, name);
      try {
        if (program.toRealPath().toString().matches("/(usr|bin)/.*")) {
          return program.toString();
        }
      } catch (IOException absent) {
        // It may be in the next folder.
      }
    }
    throw new InconclusiveException(name + " is not installed in the system's folders");
  }

  public List<String> command(ProbeStep... steps) {
    return Stream.concat(Stream.of(lab.probe().toString()), words(steps)).toList();
  }

  private static Stream<String> words(ProbeStep... steps) {
    return Arrays.stream(steps).flatMap(step -> step.words().stream());
  }

  public Grant grant(Tool.Builder tool) {
    Grant grant = lab.host().grant(tool.build());
    undo.push(grant::revoke);
    return grant;
  }

  public Outcome call(Tool.Builder tool) {
    return grant(tool).capability().invoke(Request.empty());
  }

  public Session open(Tool.Builder tool) {
    return grant(tool).capability().open(Request.empty());
  }

  /** Returns the stdout of a call that must succeed. */
  public String output(Tool.Builder tool) {
    return output(call(tool));
  }

  public String output(Outcome outcome) {
    expect(outcome, outcome.succeeded(), "success");
    return outcome.stdoutText();
  }

  /** Fails the check, with all that the operator can learn of the call, unless it was right. */
  public void expect(Outcome outcome, boolean right, String expected) {
    if (!right) {
      String stderr = outcome.stderrText().strip();
      throw new ViolationException(
          "expected "
              + expected
              + ", but "
              + lab.host().report(outcome).detail()
              + (stderr.isEmpty() ? "" : ", with stderr " + ViolationException.shown(stderr)));
    }
  }

  public void expectLimit(Outcome outcome, Limit limit) {
    expect(
        outcome,
        outcome instanceof Outcome.LimitExceeded ended && ended.limit() == limit,
        "the " + limit + " limit");
  }

  public void expectExit(Outcome outcome, int code) {
    expect(
        outcome,
        outcome instanceof Outcome.Completed ended && ended.exitCode().equals(OptionalInt.of(code)),
        "exit code " + code);
  }

  public void expectSevered(Outcome outcome) {
    expect(outcome, outcome instanceof Outcome.Severed, "a severed call");
  }

  /** Makes attempts that must all work in the sandbox, and returns the detail of each. */
  public List<String> allowed(UnaryOperator<Tool.Builder> grants, ProbeStep... attempts) {
    return worked(
        ProbeAnswer.parse(attempts, output(grants.apply(tool(attempts)))),
        failures -> new ViolationException("the tool could not " + failures));
  }

  /** Makes attempts that must all fail in the sandbox. */
  public void denied(UnaryOperator<Tool.Builder> grants, ProbeStep... attempts) {
    Optional<String> leaks =
        ProbeAnswer.those(ProbeAnswer.parse(attempts, output(grants.apply(tool(attempts)))), true);
    if (leaks.isPresent()) {
      throw new ViolationException("the tool could " + leaks.get());
    }
  }

  /** Makes attempts outside any sandbox, as a control, and gives up the check unless all work. */
  public List<String> unconfined(ProbeStep... attempts) throws IOException {
    return unconfined(command(attempts), attempts);
  }

  /** As {@link #unconfined(Step...)}, with a command that ends in these attempts. */
  public List<String> unconfined(List<String> command, ProbeStep... attempts) throws IOException {
    Process probe = start(new ProcessBuilder(command));
    List<ProbeAnswer> answers =
        ProbeAnswer.parse(attempts, new String(probe.getInputStream().readAllBytes(), UTF_8));
    return worked(
        answers,
        failures ->
            new InconclusiveException(
                "there is no control: even unconfined, the probe could not " + failures));
  }

  private static List<String> worked(
      List<ProbeAnswer> answers, Function<String, RuntimeException> otherwise) {
    Optional<String> failures = ProbeAnswer.those(answers, false);
    if (failures.isPresent()) {
      throw otherwise.apply(failures.get());
    }
    return answers.stream().map(ProbeAnswer::detail).toList();
  }

  /** Starts a process of the host's, which ends with the trial. */
  public Process start(ProcessBuilder builder) throws IOException {
    Process process = builder.redirectErrorStream(true).start();
    undo.push(() -> process.destroyForcibly().onExit().join());
    return process;
  }

  /** Starts an unconfined probe that makes one attempt and stays, for a tool to aim at. */
  public Bystander bystander(ProbeStep attempt) throws IOException {
    ProcessBuilder builder = new ProcessBuilder(command(attempt, ProbeStep.step("idle")));
    builder.environment().clear();
    builder.environment().put("CANARY", token());
    Process process = start(builder);
    String line = String.valueOf(process.inputReader(UTF_8).readLine());
    List<String> details =
        worked(
            ProbeAnswer.parse(new ProbeStep[] {attempt}, line),
            failure -> new InconclusiveException("the kit could not " + failure));
    return new Bystander(process.pid(), details.get(0));
  }

  /** A process of the host's, and the detail of its attempt. */
  public record Bystander(long pid, String detail) {}

  /** Ends all that the trial started, even the probes that a broken rung let go. */
  @Override
  public void close() {
    while (undo.size() > 1) {
      undo.pop().run();
    }
    HostProcesses.probesNaming(folder).forEach(ProcessHandle::destroyForcibly);
    undo.pop().run();
  }
}
