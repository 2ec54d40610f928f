package aegis.cli;

import aegis.api.Grant;
import aegis.api.Request;
import aegis.cli.relay.StandardStreams;
import aegis.daemon.call.CallRequest;
import aegis.daemon.call.CallService;
import aegis.daemon.call.ClientProcess;
import aegis.daemon.call.DeclinedException;
import aegis.daemon.control.RevokedTools;
import aegis.host.Aegis;
import aegis.host.BoundTool;
import aegis.host.ToolReport;
import aegis.host.config.Tool;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import picocli.CommandLine.ParseResult;

/**
 * Serves a client's {@code run} or {@code call} in the daemon, with the code that the command uses.
 */
final class DaemonCalls implements CallService {
  private static final int MAX_CALLS = 64;

  /** A host has room for 16 sessions for each unit of concurrency, and workspaces need some. */
  private static final int CALLS_PER_CONCURRENCY = 8;

  /** JSON collects the output in the heap, which all calls and workspaces share. */
  private static final long MAX_JSON_OUTPUT = 16 << 20;

  /** Enough for the JVM to compile the code that prepares a call. */
  private static final int WARM_UP_ROUNDS = 20;

  private static final String LOST = "the daemon has ended, and the tool with it. Try again";

  private final Aegis host;
  private final RevokedTools revoked;
  private final DaemonEquivalence equivalence;
  private final RecentCommands recent = new RecentCommands();

  DaemonCalls(Aegis host) {
    this.host = host;
    revoked = new RevokedTools(host.state());
    equivalence = new DaemonEquivalence(Installation.home(), Installation.plugins(), host.state());
  }

  @Override
  public int capacity() {
    return Installation.variable("AEGIS_CONCURRENCY")
        .filter(text -> !text.isBlank())
        .map(text -> Math.min(MAX_CALLS, CALLS_PER_CONCURRENCY * Integer.parseInt(text.strip())))
        .orElse(MAX_CALLS);
  }

  @Override
  public void expire() {
    recent.expire();
  }

  @Override
  public void warmUp() {
    List<String> words = List.of("run", "--read", "/usr", "--", "true");
    CallRequest request =
        new CallRequest(
            false, Installation.home(), host.state(), Path.of("/"), words, System.getenv());
    try {
      for (int round = 0; round < WARM_UP_ROUNDS; round++) {
        prepare(request).close();
        if (round % 2 == 1) {
          recent.take(request).ifPresent(entry -> entry.bound().close());
        }
      }
    } catch (DeclinedException e) {
      // Each call that has the same obstacle will be declined, and will report it.
    }
  }

  /** The command reports every error itself, in the words that it has without a daemon. */
  @Override
  public Prepared prepare(CallRequest request) throws DeclinedException {
    Optional<RecentCommands.Entry> earlier = recent.take(request);
    try {
      equivalence.requireSameInstallation(request);
      ToolCommand command =
          earlier.isPresent() ? earlier.get().command() : parse(request.arguments());
      Request arguments = command.requestFor(request.joinsOutput());
      equivalence.requireSharedConfig(command.config().map(request.directory()::resolve));
      Tool tool = command.tool(request.directory());
      equivalence.requireSameResult(tool, request);
      boolean isCurrent =
          earlier.isPresent()
              && revoked.reason(tool).isEmpty()
              && earlier.get().bound().isCurrent(tool, request.variables());
      if (isCurrent) {
        Prepared call = new Call(request, earlier.get(), arguments);
        earlier = Optional.empty();
        return call;
      }
      return new Call(request, bind(command, tool, request), arguments);
    } catch (RuntimeException e) {
      throw new DeclinedException("it could not bind the tool (" + e.getMessage() + ")", e);
    } finally {
      earlier.ifPresent(entry -> entry.bound().close());
    }
  }

  private static ToolCommand parse(List<String> arguments) throws DeclinedException {
    Optional<ToolCommand> usual = QuickParser.parse(arguments);
    if (usual.isPresent()) {
      return usual.get();
    }
    ParseResult parsed =
        Main.parser(arguments).parseArgs(arguments.toArray(String[]::new)).subcommand();
    if (parsed == null
        || parsed.isUsageHelpRequested()
        || !(parsed.commandSpec().userObject() instanceof ToolCommand command)) {
      throw new DeclinedException("the command runs no tool");
    }
    return command;
  }

  private RecentCommands.Entry bind(ToolCommand command, Tool tool, CallRequest request)
      throws DeclinedException {
    String mounts = RecentCommands.mounts();
    BoundTool bound = host.bind(tool, request.directory(), request.variables());
    ToolReport report = bound.report();
    String obstacle = null;
    if (!ToolRun.hasSessions(report)) {
      obstacle = "the rung has no sessions";
    } else if (tool.image().isPresent() && report.image().isEmpty()) {
      obstacle = "the image is a container engine's";
    } else if (command.printsJson()
        && report.limits().output().orElse(Long.MAX_VALUE) > MAX_JSON_OUTPUT) {
      obstacle = "the JSON may hold more than 16MiB of output";
    }
    if (obstacle != null) {
      bound.close();
      throw new DeclinedException(obstacle);
    }
    return new RecentCommands.Entry(command, bound, mounts);
  }

  private final class Call implements Prepared {
    private final CallRequest request;
    private final RecentCommands.Entry entry;
    private final Request arguments;

    Call(CallRequest request, RecentCommands.Entry entry, Request arguments) {
      this.request = request;
      this.entry = entry;
      this.arguments = arguments;
    }

    @Override
    public String tool() {
      return entry.bound().report().tool().name();
    }

    @Override
    public byte[] outputIfLost() throws IOException {
      ByteArrayOutputStream output = new ByteArrayOutputStream();
      if (entry.command().printsJson()) {
        JsonPrinter.write(OutcomeJson.withoutCall("failed", LOST), output);
      }
      return output.toByteArray();
    }

    @Override
    public int run(ClientProcess client) {
      AtomicBoolean inLine = new AtomicBoolean();
      StandardStreams streams = StandardStreams.of(client, request.joinsOutput(), inLine);
      ToolRun run = new ToolRun(entry.command(), streams, text -> say(text, streams, inLine.get()));
      Grant grant = entry.bound().grant();
      client.onLoss(grant::revoke);
      try {
        return run.run(host, grant, entry.bound().report(), arguments);
      } catch (IOException
          | InterruptedException
          | RuntimeException
          | LinkageError
          | OutOfMemoryError e) {
        return run.failed(Subcommand.describe(e), e);
      }
    }

    private static void say(String text, StandardStreams streams, boolean inLine) {
      try {
        streams.err().write(Subcommand.message(inLine ? "\n" : "", text));
      } catch (IOException unwritable) {
        // The exit status still reports a failure.
      }
    }

    @Override
    public void close() {
      recent.keep(request, entry);
    }
  }
}
