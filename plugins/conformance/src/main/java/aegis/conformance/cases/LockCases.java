package aegis.conformance.cases;

import static aegis.conformance.harness.ProbeStep.step;
import static aegis.conformance.harness.ViolationException.require;
import static aegis.conformance.harness.ViolationException.requireEqual;
import static aegis.spi.Feature.FILE_GRANTS;
import static aegis.spi.Feature.FILE_LOCKS;
import static aegis.spi.Feature.SESSIONS;
import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.api.Grant;
import aegis.api.Limit;
import aegis.api.Request;
import aegis.api.Session;
import aegis.conformance.harness.CheckRun;
import aegis.conformance.harness.ProbeStep;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Locks on granted files hold between a tool, other calls and the host. */
final class LockCases {
  /** The kinds of lock that the probe knows. Each has a file of the same name. */
  private static final List<String> KINDS = List.of("posix", "ofd", "flock");

  private LockCases() {}

  static List<CheckDefinition> all() {
    return List.of(
        CheckDefinition.of(
            "a lock of the host keeps the tool out",
            LockCases::heldByHost,
            FILE_GRANTS,
            FILE_LOCKS),
        CheckDefinition.of(
            "a lock of the tool keeps out the host and other calls, until the tool is revoked",
            LockCases::heldByTool,
            FILE_GRANTS,
            FILE_LOCKS,
            SESSIONS),
        CheckDefinition.of(
            "a tool that waits for a lock reads what the last holder wrote",
            LockCases::handedOver,
            FILE_GRANTS,
            FILE_LOCKS,
            SESSIONS),
        CheckDefinition.of(
            "a wait for a lock does not outlast the time limit",
            LockCases::killedWhileWaiting,
            FILE_GRANTS,
            FILE_LOCKS));
  }

  private static Path files(CheckRun run) throws IOException {
    Path folder = run.folder("locks");
    for (String kind : KINDS) {
      Files.writeString(folder.resolve(kind), "old");
    }
    return folder;
  }

  private static ProbeStep[] each(String action, Path folder) {
    return KINDS.stream()
        .map(kind -> step(action, kind, folder.resolve(kind)))
        .toArray(ProbeStep[]::new);
  }

  /** Returns a process of the host for each kind, which holds that lock until it is ended. */
  private static List<ProcessHandle> lockOnHost(CheckRun run, Path folder) throws IOException {
    List<ProcessHandle> holders = new ArrayList<>();
    for (ProbeStep lock : each("lock", folder)) {
      holders.add(ProcessHandle.of(run.startTarget(lock).pid()).orElseThrow());
    }
    return holders;
  }

  private static void end(ProcessHandle holder) {
    holder.destroyForcibly();
    holder.onExit().join();
  }

  /** Returns how many kinds of lock a process of the host can take now. */
  private static long freeOnHost(CheckRun run, Path folder) throws IOException {
    Process probe = run.start(new ProcessBuilder(run.command(each("lock", folder))));
    String answers = new String(probe.getInputStream().readAllBytes(), UTF_8);
    probe.onExit().join();
    return answers.lines().filter(line -> line.startsWith("ok")).count();
  }

  private static BufferedReader lines(Session session) {
    return new BufferedReader(new InputStreamReader(session.stdout(), UTF_8));
  }

  private static void heldByHost(CheckRun run) throws IOException {
    Path folder = files(run);
    List<ProcessHandle> holders = lockOnHost(run, folder);
    run.denied(tool -> tool.write(folder), each("lock", folder));
    holders.forEach(LockCases::end);
    run.allowed(tool -> tool.write(folder), each("lock", folder));
  }

  private static void heldByTool(CheckRun run) throws IOException, InterruptedException {
    Path folder = files(run);
    ProbeStep[] steps =
        Stream.concat(Stream.of(each("lock", folder)), Stream.of(step("idle")))
            .toArray(ProbeStep[]::new);
    Grant grant = run.grant(run.tool(steps).write(folder));
    Session session = grant.capability().open(Request.empty());
    BufferedReader answers = lines(session);
    for (String kind : KINDS) {
      requireEqual("the tool's " + kind + " lock", "ok ", String.valueOf(answers.readLine()));
    }
    require(freeOnHost(run, folder) == 0, "the host could take a lock that the tool held");
    run.denied(tool -> tool.write(folder), each("lock", folder));
    grant.revoke();
    run.expectSevered(session.await());
    require(freeOnHost(run, folder) == KINDS.size(), "a lock outlived the tool that held it");
  }

  /**
   * The file keeps its size and modification time, so that a cache cannot use them to detect the
   * change.
   */
  private static void handedOver(CheckRun run) throws IOException, InterruptedException {
    Path folder = files(run);
    List<ProcessHandle> holders = lockOnHost(run, folder);
    Session session = run.open(run.tool(each("await_lock", folder)).write(folder));
    BufferedReader answers = lines(session);
    for (int i = 0; i < KINDS.size(); i++) {
      String kind = KINDS.get(i);
      requireEqual("the tool's first line", "waiting", String.valueOf(answers.readLine()));
      // Give a lock that fails to block time to return. A busy machine can only hide that fault.
      Thread.sleep(200);
      Path file = folder.resolve(kind);
      FileTime time = Files.getLastModifiedTime(file);
      Files.setLastModifiedTime(Files.writeString(file, "new"), time);
      end(holders.get(i));
      requireEqual(
          "what the tool read under its " + kind + " lock",
          "ok new",
          String.valueOf(answers.readLine()));
    }
    run.expectExit(session.await(), 0);
  }

  private static void killedWhileWaiting(CheckRun run) throws IOException {
    Path folder = files(run);
    List<ProcessHandle> holders = lockOnHost(run, folder);
    run.expectLimit(
        run.call(run.tool(each("await_lock", folder)).write(folder).limit(Limit.TIME, "1s")),
        Limit.TIME);
    holders.forEach(LockCases::end);
    require(freeOnHost(run, folder) == KINDS.size(), "the killed tool still took a lock");
  }
}
