package aegis.conformance.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.api.Grant;
import aegis.api.Limit;
import aegis.api.Limits;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Session;
import aegis.conformance.harness.ProbeAnswer.Kind;
import aegis.host.config.Tool;
import aegis.spi.Feature;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Arrays;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * One run of one check. It has its own folder, and runs the probe program ({@code probe.c}) inside
 * or outside a sandbox.
 */
public final class CheckRun implements AutoCloseable {
  private static final Limits TIME = Limits.unset().withTime(Waiter.of(Duration.ofSeconds(60)));

  /** No feature promises that these work, so a program that is not native may lack them. */
  private static final Set<String> OPTIONAL_STEPS = Set.of("chmod", "utime", "where");

  private final KitHost kitHost;
  private final Path folder;
  private final Deque<Runnable> cleanups = new ConcurrentLinkedDeque<>();

  public CheckRun(KitHost kitHost) throws IOException {
    this.kitHost = kitHost;
    folder = Files.createTempDirectory(kitHost.folder(), "");
    removeLater(folder);
  }

  public KitHost kitHost() {
    return kitHost;
  }

  public boolean offers(Feature feature) {
    return kitHost.features().contains(feature);
  }

  /** Returns the tools' working directory, which is not granted. */
  public Path folder() {
    return folder;
  }

  public Path folder(String name) throws IOException {
    return Files.createDirectories(folder.resolve(name));
  }

  /** Returns a string that is unique to this run. */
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
    cleanups.push(() -> KitHost.remove(path));
  }

  /** Returns a tool that runs the probe with these steps, with nothing granted. */
  public Tool.Builder tool(ProbeStep... steps) {
    return kitHost.tool(arguments(steps).toList(), folder).limits(TIME);
  }

  /** Returns a tool that runs on the system's files, even if the others run in an image. */
  public Tool.Builder program(List<String> command) {
    if (kitHost.programFormat().isPresent()) {
      throw new InconclusiveException("the rung runs no native program, such as " + command.get(0));
    }
    return nativeProgram(command);
  }

  /** As {@link #program}, even if the rung's programs are not native. */
  public Tool.Builder nativeProgram(List<String> command) {
    return kitHost.rungUnderTest().onSystem(command, folder).limits(TIME);
  }

  public Tool.Builder shell(String script) {
    return program(List.of(systemProgram("sh"), "-c", script));
  }

  /** Returns the path of one of the system's programs, or skips the check if it is missing. */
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
    return Stream.concat(Stream.of(kitHost.probe().toString()), arguments(steps)).toList();
  }

  private static Stream<String> arguments(ProbeStep... steps) {
    return Arrays.stream(steps).flatMap(step -> step.arguments().stream());
  }

  public Grant grant(Tool.Builder tool) {
    Grant grant = kitHost.host().grant(tool.build());
    cleanups.push(grant::revoke);
    return grant;
  }

  public Outcome call(Tool.Builder tool) {
    return grant(tool).capability().invoke(Request.empty());
  }

  public Session open(Tool.Builder tool) {
    return grant(tool).capability().open(Request.empty());
  }

  /**
   * Returns the stdout of a call that must succeed. Skips the check if the probe could not even try
   * any of its steps.
   */
  public String output(Tool.Builder tool) {
    String output = output(call(tool));
    if (!output.isEmpty() && output.lines().allMatch(line -> line.startsWith("unsupported "))) {
      throw unsupported("its steps");
    }
    return output;
  }

  /** Only a rung that declares another format of program can be excused from a check. */
  private RuntimeException unsupported(String steps) {
    return kitHost.programFormat().isPresent()
        ? new InconclusiveException(
            "the rung's " + kitHost.programFormat().get() + " programs have no way to try " + steps)
        : new ViolationException(
            "the rung runs native programs, but the test program cannot try " + steps);
  }

  /** Makes attempts in the sandbox, of which the probe must support at least one. */
  private List<ProbeAnswer> attempt(
      UnaryOperator<Tool.Builder> grants, ProbeStep[] attempts, Predicate<String> mayLack) {
    List<ProbeAnswer> answers =
        ProbeAnswer.parse(attempts, output(call(grants.apply(tool(attempts)))));
    List<String> lacking =
        answers.stream()
            .filter(answer -> answer.kind() == Kind.UNSUPPORTED)
            .map(answer -> answer.step().arguments().get(0))
            .toList();
    for (String step : lacking) {
      ViolationException.require(
          mayLack.test(step),
          "the rung offers what needs \"" + step + "\", but the test program lacks that step");
    }
    if (!lacking.isEmpty()
        && (lacking.size() == attempts.length || kitHost.programFormat().isEmpty())) {
      throw unsupported(String.join(" or ", new LinkedHashSet<>(lacking)));
    }
    return answers;
  }

  public String output(Outcome outcome) {
    expect(outcome, outcome.succeeded(), "success");
    return outcome.stdoutText();
  }

  /** Fails the check with the call's full report, unless {@code asExpected} is true. */
  public void expect(Outcome outcome, boolean asExpected, String expected) {
    if (!asExpected) {
      String stderr = outcome.stderrText().strip();
      throw new ViolationException(
          "expected "
              + expected
              + ", but "
              + kitHost.host().report(outcome).detail()
              + (stderr.isEmpty() ? "" : ", with stderr " + ViolationException.quote(stderr)));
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
    return requireAllSucceeded(
        attempt(grants, attempts, OPTIONAL_STEPS::contains),
        failures -> new ViolationException("the tool could not " + failures));
  }

  /** Makes attempts that must all fail in the sandbox. */
  public void denied(UnaryOperator<Tool.Builder> grants, ProbeStep... attempts) {
    Optional<String> leaks = ProbeAnswer.describe(attempt(grants, attempts, step -> true), Kind.OK);
    if (leaks.isPresent()) {
      throw new ViolationException("the tool could " + leaks.get());
    }
  }

  /** Makes attempts outside any sandbox, as a control, and skips the check unless all succeed. */
  public List<String> unconfined(ProbeStep... attempts) throws IOException {
    return unconfined(command(attempts), attempts);
  }

  /** As {@link #unconfined(ProbeStep...)}, but runs a command that ends with these attempts. */
  public List<String> unconfined(List<String> command, ProbeStep... attempts) throws IOException {
    Process probe = start(new ProcessBuilder(command));
    List<ProbeAnswer> answers =
        ProbeAnswer.parse(attempts, new String(probe.getInputStream().readAllBytes(), UTF_8));
    return requireAllSucceeded(
        answers,
        failures ->
            new InconclusiveException(
                "there is no control: even unconfined, the probe could not " + failures));
  }

  private static List<String> requireAllSucceeded(
      List<ProbeAnswer> answers, Function<String, RuntimeException> toException) {
    Optional<String> failures = ProbeAnswer.describe(answers, Kind.DENIED);
    if (failures.isPresent()) {
      throw toException.apply(failures.get());
    }
    return answers.stream().map(ProbeAnswer::detail).toList();
  }

  /** Starts an unconfined process, which is killed when this run is closed. */
  public Process start(ProcessBuilder builder) throws IOException {
    Process process = builder.redirectErrorStream(true).start();
    cleanups.push(() -> process.destroyForcibly().onExit().join());
    return process;
  }

  /**
   * Starts an unconfined probe that makes one attempt and keeps running, as a target for a tool.
   */
  public TargetProcess startTarget(ProbeStep attempt) throws IOException {
    ProcessBuilder builder = new ProcessBuilder(command(attempt, ProbeStep.step("idle")));
    builder.environment().clear();
    builder.environment().put("CANARY", token());
    Process process = start(builder);
    String line = String.valueOf(process.inputReader(UTF_8).readLine());
    List<String> details =
        requireAllSucceeded(
            ProbeAnswer.parse(new ProbeStep[] {attempt}, line),
            failure -> new InconclusiveException("the kit could not " + failure));
    return new TargetProcess(process.pid(), details.get(0));
  }

  /** An unconfined probe process, and the detail that its attempt printed. */
  public record TargetProcess(long pid, String detail) {}

  /** Ends everything that this run started, including probes that a broken rung failed to kill. */
  @Override
  public void close() {
    while (cleanups.size() > 1) {
      cleanups.pop().run();
    }
    HostProcesses.probesUsing(folder).forEach(ProcessHandle::destroyForcibly);
    cleanups.pop().run();
  }
}
