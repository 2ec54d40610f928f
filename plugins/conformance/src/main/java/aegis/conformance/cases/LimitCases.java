package aegis.conformance.cases;

import static aegis.conformance.trial.ProbeStep.step;
import static aegis.conformance.trial.ViolationException.require;
import static aegis.conformance.trial.ViolationException.requireEqual;
import static aegis.spi.Feature.CPU_LIMIT;
import static aegis.spi.Feature.MEMORY_LIMIT;
import static aegis.spi.Feature.PRIVATE_TMP;
import static aegis.spi.Feature.PROCESS_LIMIT;
import static aegis.spi.Feature.SYSTEM_PROGRAMS;

import aegis.api.Limit;
import aegis.api.Limits;
import aegis.api.Outcome;
import aegis.conformance.trial.CheckRun;
import aegis.conformance.trial.InconclusiveException;
import aegis.conformance.trial.ProbeStep;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** Limits hold, and leave ordinary programs room. Each hog stops by itself if its limit fails. */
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
            trial -> starts(trial, "java", "-version"),
            MEMORY_LIMIT,
            SYSTEM_PROGRAMS),
        CheckDefinition.of(
            "Node starts in 256 MiB",
            trial -> starts(trial, "node", "--eval=0"),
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

  private static void time(CheckRun trial) {
    trial.expectLimit(trial.call(trial.tool(step("idle")).limit(Limit.TIME, "200ms")), Limit.TIME);
    trial.output(trial.tool(step("nap", 300)));
  }

  private static void output(CheckRun trial) {
    trial.expectLimit(
        trial.call(trial.tool(step("flood", 1, 1), step("idle")).limit(Limit.OUTPUT, "64KiB")),
        Limit.OUTPUT);
    trial.output(trial.tool(step("flood", 1, 1)));
  }

  private static void memory(CheckRun trial) {
    trial.expectLimit(trial.call(trial.tool(step("touch", 512)).limits(SMALL)), Limit.MEMORY);
    trial.allowed(tool -> tool.limits(LARGE), step("touch", 512));
  }

  private static void together(CheckRun trial) {
    ProbeStep hogs = step("spawn", 4, 100);
    stopped(trial, hogs, "ok 4\n", "4 processes held 100 MiB each");
    requireEqual(
        "the control's processes", List.of("4"), trial.allowed(tool -> tool.limits(LARGE), hogs));
  }

  private static void temporaryFiles(CheckRun trial) {
    stopped(trial, step("fill", "/tmp/hog", 384), "ok \n", "the tool kept 384 MiB in /tmp");
    trial.allowed(tool -> tool.limits(SMALL), step("fill", "/tmp/hog", 16));
  }

  /** A rung may end the whole call, or only make the hog fail. */
  private static void stopped(CheckRun trial, ProbeStep hog, String success, String finding) {
    Outcome outcome = trial.call(trial.tool(hog).limits(SMALL));
    require(!outcome.stdoutText().equals(success), finding + " under a limit of 256 MiB");
    if (!(outcome instanceof Outcome.Completed)) {
      trial.expectLimit(outcome, Limit.MEMORY);
    }
  }

  private static void starts(CheckRun trial, String program, String argument) {
    trial.output(trial.program(List.of(trial.systemProgram(program), argument)).limits(SMALL));
  }

  private static void processes(CheckRun trial) {
    int children = children(trial, PROCESSES);
    require(children < PROCESSES, children + " children ran under a limit of " + PROCESSES);
    require(
        children >= PROCESSES / 2,
        "only " + children + " children ran under a limit of " + PROCESSES);
    requireEqual("the control's children", CHILDREN, children(trial, 2 * CHILDREN));
  }

  private static int children(CheckRun trial, int limit) {
    Limits limits = Limits.unset().withProcesses(limit);
    return Integer.parseInt(
        trial.allowed(tool -> tool.limits(limits), step("spawn", CHILDREN, 0)).get(0));
  }

  /** A busy machine only lowers the share, so it can spoil the control but fail no sound rung. */
  private static void processor(CheckRun trial) {
    double bound = 2 * CPUS;
    double share = share(trial, Limits.unset().withCpus(CPUS));
    require(
        share <= bound,
        String.format(
            Locale.ROOT, "the tool used %.2f of a core under a limit of %s", share, CPUS));
    if (IntStream.range(0, 3).noneMatch(again -> share(trial, Limits.unset()) > bound)) {
      throw new InconclusiveException(
          "there is no control: the machine is so busy that an unlimited tool got no more");
    }
  }

  private static double share(CheckRun trial, Limits limits) {
    return SPIN_MILLIS
        / Double.parseDouble(
            trial.allowed(tool -> tool.limits(limits), step("spin", SPIN_MILLIS)).get(0));
  }
}
