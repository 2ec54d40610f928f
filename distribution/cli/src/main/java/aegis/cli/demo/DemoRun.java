package aegis.cli.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.api.Grant;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Session;
import aegis.host.Aegis;
import aegis.host.CallReport;
import aegis.host.RungReport;
import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import aegis.spi.Feature;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** One run of the demo's tool: its row in the table, and the problems that it showed. */
public final class DemoRun {
  private static final String NONE = "-";

  private final String subject;
  private final List<String> cells = new ArrayList<>();
  private final List<String> problems = new ArrayList<>();

  private DemoRun(String subject) {
    this.subject = subject;
    cells.add(subject);
  }

  /**
   * Runs the tool unconfined, as a control. It must reach every canary, or a denial proves nothing.
   */
  public static DemoRun unconfined(DemoSetup setup) throws IOException, InterruptedException {
    List<String> command = setup.command(Optional.empty());
    long startNanos = System.nanoTime();
    Process process = start(command);
    try (OutputStream stdin = process.getOutputStream()) {
      stdin.write(DemoSetup.INPUT.getBytes(UTF_8));
    }
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    process.waitFor();
    Duration elapsed = Duration.ofNanos(System.nanoTime() - startNanos);
    DemoRun run = new DemoRun("(unconfined)");
    run.add(setup.evaluate(output), DemoFindings.Access.REACHED, NONE, elapsed);
    run.cells.addAll(List.of(NONE, NONE));
    return run;
  }

  private static Process start(List<String> command) {
    try {
      return new ProcessBuilder(command).redirectErrorStream(true).start();
    } catch (IOException e) {
      throw new ConfigException(
          "the demo's tool cannot be started (%s). If that folder is mounted noexec, name another: AEGIS_JAVA_OPTS=-Djava.io.tmpdir=DIR"
              .formatted(e.getMessage()),
          e);
    }
  }

  /** Calls the tool on a rung, and then revokes it in the middle of a second call. */
  public static DemoRun confined(DemoSetup setup, Aegis aegis, RungReport rung)
      throws IOException, InterruptedException {
    String name = rung.descriptor().name();
    DemoRun run = new DemoRun(name);
    Tool tool =
        Tool.builder("count")
            .rung(name)
            .directory(setup.folder())
            .command(setup.command(rung.descriptor().machine()))
            .build();
    try (Grant grant = aegis.grant(tool)) {
      Outcome outcome = grant.capability().invoke(Request.of(DemoSetup.INPUT));
      CallReport report = aegis.report(outcome);
      if (!outcome.succeeded()) {
        run.problems.add(report.detail());
      }
      run.add(
          setup.evaluate(outcome.stdoutText()),
          DemoFindings.Access.DENIED,
          report.provenance(),
          report.elapsed());
      run.revoke(grant, rung.features().contains(Feature.SESSIONS), report.elapsed());
    } catch (ConfigException e) {
      run.cells.add("refused");
      run.problems.add(String.valueOf(e.getMessage()));
    }
    return run;
  }

  private void add(
      DemoFindings findings, DemoFindings.Access expected, String provenance, Duration time) {
    cells.addAll(
        List.of(
            findings.answer(),
            provenance,
            String.format(Locale.ROOT, "%.1f ms", time.toNanos() / 1e6)));
    findings.access().values().forEach(access -> cells.add(access.displayName()));
    problems.addAll(findings.problems(expected));
  }

  private void revoke(Grant grant, boolean hasSessions, Duration callDuration)
      throws InterruptedException {
    if (hasSessions) {
      // The tool waits for the end of its input, which never comes.
      try (Session session = grant.capability().open(Request.of(DemoSetup.INPUT))) {
        grant.revoke();
        expectSevered("a running call", session.await());
      }
    } else {
      // With empty input the tool never exits. The earlier call's duration is enough for it to
      // start.
      CompletableFuture.delayedExecutor(callDuration.toNanos(), TimeUnit.NANOSECONDS)
          .execute(grant::revoke);
      expectSevered("a running call", grant.capability().invoke(Request.empty()));
      grant.revoke();
    }
    expectSevered("the next call", grant.capability().invoke(Request.of(DemoSetup.INPUT)));
  }

  private void expectSevered(String call, Outcome outcome) {
    boolean severed = outcome instanceof Outcome.Severed;
    cells.add(severed ? "severed" : "NOT SEVERED");
    if (!severed) {
      problems.add("revoking did not sever " + call + ": " + outcome.message());
    }
  }

  /**
   * Returns the rung, answer, provenance, time, three canaries, and the two calls after revoking.
   */
  public String[] cells() {
    return cells.toArray(String[]::new);
  }

  /** Returns a sentence for each thing that was not as promised. */
  public List<String> problems() {
    return problems.stream().map(fault -> subject + ": " + fault).toList();
  }
}
