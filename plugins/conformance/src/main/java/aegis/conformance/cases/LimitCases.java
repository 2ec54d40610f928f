package aegis.conformance.cases;

import static aegis.conformance.harness.ProbeStep.step;
import static aegis.conformance.harness.ViolationException.require;
import static aegis.conformance.harness.ViolationException.requireEqual;
import static aegis.spi.Feature.CPU_LIMIT;
import static aegis.spi.Feature.MEMORY_LIMIT;
import static aegis.spi.Feature.PRIVATE_TMP;
import static aegis.spi.Feature.PROCESS_LIMIT;
import static aegis.spi.Feature.SYSTEM_PROGRAMS;

import aegis.api.Limit;
import aegis.api.Limits;
import aegis.api.Outcome;
import aegis.conformance.harness.CheckRun;
import aegis.conformance.harness.InconclusiveException;
import aegis.conformance.harness.ProbeStep;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/**
 * Checks that limits are enforced, and that ordinary programs fit within them. Each test program
 * stops by itself if its limit is not enforced.
 */
final class LimitCases {
  private static final Limits SMALL = Limits.unset().withMemory(256L << 20);
  private static final Limits LARGE = Limits.unset().withMemory(1L << 30);
  private static final int PROCESSES = 16;
  private static final int CHILDREN = 64;
  private static final double CPUS = 0.1;
  private static final int SPIN_MILLIS = 300;

  private LimitCases() {}

  static List<CheckDefinition> all() {
    return List.of(
        CheckDefinition.of("a tool is ended at its time limit", LimitCases::time),
        CheckDefinition.of("a tool is ended at its output limit", LimitCases::output),
        CheckDefinition.of(
            "a tool that touches 512 MiB is ended at 256 MiB", LimitCases::memory, MEMORY_LIMIT),
        CheckDefinition.of(
            "the memory limit counts all processes together",
            LimitCases::together,
            MEMORY_LIMIT,
            SYSTEM_PROGRAMS),
        CheckDefinition.of(
            "the memory limit counts temporary files",
            LimitCases::temporaryFiles,
            MEMORY_LIMIT,
            PRIVATE_TMP),
        CheckDefinition.of(
            "a JVM starts in 256 MiB",
            run -> starts(run, "java", "-version"),
            MEMORY_LIMIT,
            SYSTEM_PROGRAMS),
        CheckDefinition.of(
            "Node starts in 256 MiB",
            run -> starts(run, "node", "--eval=0"),
            MEMORY_LIMIT,
            SYSTEM_PROGRAMS),
        CheckDefinition.of(
            "no process starts beyond the process limit",
            LimitCases::processes,
            PROCESS_LIMIT,
            SYSTEM_PROGRAMS),
        CheckDefinition.of(
            "a busy tool gets no more than its share of a processor",
            LimitCases::processor,
            CPU_LIMIT));
  }

  private static void time(CheckRun run) {
    run.expectLimit(run.call(run.tool(step("idle")).limit(Limit.TIME, "200ms")), Limit.TIME);
    run.output(run.tool(step("nap", 300)));
  }

  private static void output(CheckRun run) {
    run.expectLimit(
        run.call(run.tool(step("flood", 1, 1), step("idle")).limit(Limit.OUTPUT, "64KiB")),
        Limit.OUTPUT);
    run.output(run.tool(step("flood", 1, 1)));
  }

  private static void memory(CheckRun run) {
    run.expectLimit(run.call(run.tool(step("touch", 512)).limits(SMALL)), Limit.MEMORY);
    run.allowed(tool -> tool.limits(LARGE), step("touch", 512));
  }

  private static void together(CheckRun run) {
    ProbeStep hogs = step("spawn", 4, 100);
    stopped(run, hogs, "ok 4\n", "4 processes held 100 MiB each");
    requireEqual(
        "the control's processes", List.of("4"), run.allowed(tool -> tool.limits(LARGE), hogs));
  }

  private static void temporaryFiles(CheckRun run) {
    stopped(run, step("fill", "/tmp/hog", 384), "ok \n", "the tool kept 384 MiB in /tmp");
    run.allowed(tool -> tool.limits(SMALL), step("fill", "/tmp/hog", 16));
  }

  /** A rung may end the whole call, or only make the hog fail. */
  private static void stopped(CheckRun run, ProbeStep hog, String success, String finding) {
    Outcome outcome = run.call(run.tool(hog).limits(SMALL));
    require(!outcome.stdoutText().equals(success), finding + " under a limit of 256 MiB");
    if (!(outcome instanceof Outcome.Completed)) {
      run.expectLimit(outcome, Limit.MEMORY);
    }
  }

  private static void starts(CheckRun run, String program, String argument) {
    run.output(run.program(List.of(run.systemProgram(program), argument)).limits(SMALL));
  }

  private static void processes(CheckRun run) {
    int children = children(run, PROCESSES);
    require(children < PROCESSES, children + " children ran under a limit of " + PROCESSES);
    require(
        children >= PROCESSES / 2,
        "only " + children + " children ran under a limit of " + PROCESSES);
    requireEqual("the control's children", CHILDREN, children(run, 2 * CHILDREN));
  }

  private static int children(CheckRun run, int limit) {
    Limits limits = Limits.unset().withProcesses(limit);
    return Integer.parseInt(
        run.allowed(tool -> tool.limits(limits), step("spawn", CHILDREN, 0)).get(0));
  }

  /**
   * A busy machine can only lower the share. That may make the control inconclusive, but cannot
   * fail a correct rung.
   */
  private static void processor(CheckRun run) {
    double bound = 2 * CPUS;
    double share = share(run, Limits.unset().withCpus(CPUS));
    require(
        share <= bound,
        String.format(
            Locale.ROOT, "the tool used %.2f of a core under a limit of %s", share, CPUS));
    if (IntStream.range(0, 3).noneMatch(again -> share(run, Limits.unset()) > bound)) {
      throw new InconclusiveException(
          "there is no control: the machine is so busy that an unlimited tool got no more");
    }
  }

  private static double share(CheckRun run, Limits limits) {
    return SPIN_MILLIS
        / Double.parseDouble(
            run.allowed(tool -> tool.limits(limits), step("spin", SPIN_MILLIS)).get(0));
  }
}
