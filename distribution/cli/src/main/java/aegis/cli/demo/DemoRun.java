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

/** One row of the ladder: a run of the demo's tool, and all that was wrong with it. */
public final class DemoRun {
  private static final String NONE = "-";

  private final String subject;
  private final List<String> cells = new ArrayList<>();
  private final List<String> faults = new ArrayList<>();

  private DemoRun(String subject) {
    this.subject = subject;
    cells.add(subject);
  }

  /** Runs the control: unless the bare tool reaches every canary, a denial proves nothing. */
  public static DemoRun unconfined(DemoSetup stage) throws IOException, InterruptedException {
    List<String> command = stage.command(Optional.empty());
    long began = System.nanoTime();
    Process process = start(command);
    try (OutputStream stdin = process.getOutputStream()) {
      stdin.write(DemoSetup.INPUT.getBytes(UTF_8));
    }
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    process.waitFor();
    Duration elapsed = Duration.ofNanos(System.nanoTime() - began);
    DemoRun trial = new DemoRun("(unconfined)");
    trial.add(stage.judge(output), DemoFindings.Reach.REACHED, NONE, elapsed);
    trial.cells.addAll(List.of(NONE, NONE));
    return trial;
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
  public static DemoRun confined(DemoSetup stage, Aegis aegis, RungReport rung)
      throws IOException, InterruptedException {
    String name = rung.descriptor().name();
    DemoRun trial = new DemoRun(name);
    Tool tool =
        Tool.builder("count")
            .rung(name)
            .directory(stage.folder())
            .command(stage.command(rung.descriptor().machine()))
            .build();
    try (Grant grant = aegis.grant(tool)) {
      Outcome outcome = grant.capability().invoke(Request.of(DemoSetup.INPUT));
      CallReport report = aegis.report(outcome);
      if (!outcome.succeeded()) {
        trial.faults.add(report.detail());
      }
      trial.add(
          stage.judge(outcome.stdoutText()),
          DemoFindings.Reach.DENIED,
          report.provenance(),
          report.elapsed());
      trial.revoke(grant, rung.features().contains(Feature.SESSIONS), report.elapsed());
    } catch (ConfigException e) {
      trial.cells.add("refused");
      trial.faults.add(String.valueOf(e.getMessage()));
    }
    return trial;
  }

  private void add(
      DemoFindings findings, DemoFindings.Reach expected, String provenance, Duration time) {
    cells.addAll(
        List.of(
            findings.answer(),
            provenance,
            String.format(Locale.ROOT, "%.1f ms", time.toNanos() / 1e6)));
    findings.reach().values().forEach(reach -> cells.add(reach.word()));
    faults.addAll(findings.faults(expected));
  }

  private void revoke(Grant grant, boolean hasSessions, Duration oneCall)
      throws InterruptedException {
    if (hasSessions) {
      // The tool waits for the end of its input, which never comes.
      try (Session session = grant.capability().open(Request.of(DemoSetup.INPUT))) {
        grant.revoke();
        expectSevered("a running call", session.await());
      }
    } else {
      // With no word to count, the tool never ends. It has as long to start as a whole call took.
      CompletableFuture.delayedExecutor(oneCall.toNanos(), TimeUnit.NANOSECONDS)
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
      faults.add("revoking did not sever " + call + ": " + outcome.message());
    }
  }

  /**
   * Returns the rung, answer, provenance, time, three canaries, and the two calls after revoking.
   */
  public String[] cells() {
    return cells.toArray(String[]::new);
  }

  /** Returns a sentence for each thing that was not as promised. */
  public List<String> faults() {
    return faults.stream().map(fault -> subject + ": " + fault).toList();
  }
}
