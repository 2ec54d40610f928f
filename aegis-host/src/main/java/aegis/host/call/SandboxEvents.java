package aegis.host.call;

import aegis.api.Limit;
import aegis.api.Limits;
import aegis.host.notice.AgentNotes;
import aegis.host.resolve.ResolvedTool;
import aegis.spi.AccessAttempt;
import aegis.spi.SandboxListener;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Collects what a rung reports of one sandbox. A tool cannot make it grow without bound. */
final class SandboxEvents implements SandboxListener {
  private static final int MAX_NOTES = 8;

  /** The most memory that the attempts may take. */
  private static final long MAX_ATTEMPT_BYTES = 32L << 20;

  private static final int BYTES_PER_ATTEMPT = 128;

  private final CallContext context;
  private final AgentNotes agentNotes;
  private final Set<String> notes = new LinkedHashSet<>();
  private final Set<AccessAttempt> attempts = new LinkedHashSet<>();
  private long attemptBytes;

  SandboxEvents(CallContext context, AgentNotes agentNotes) {
    this.context = context;
    this.agentNotes = agentNotes;
  }

  @Override
  public void folderFull(String path, long size) {
    ResolvedTool tool = context.tool();
    boolean isHome = path.equals(tool.spec().home());
    String full =
        "%s ran out of room at %s"
            .formatted(
                isHome ? "HOME" : path, Limits.unset().withMemory(size).describe(Limit.MEMORY));
    agentNotes.add(full + ". Keep less there, or write to a granted folder");
    note(
        "%s: private folders are kept in memory, and each gets half of the memory limit. %s%s"
            .formatted(
                full,
                tool.definition().source().isPresent()
                    ? "Raise that limit, or give the tool a folder on disk with home: DIR"
                    : "Raise --memory, or give the tool a folder on disk with --home DIR",
                isHome ? "" : ", and set its TMPDIR to a folder in that"));
  }

  /** A checkpoint has left this path as someone outside the sandbox had changed it. */
  void writeDropped(String path) {
    String text = "the change to " + path + " was not saved, since it has also changed outside";
    agentNotes.add(text);
    note(text);
  }

  @Override
  public synchronized void attempted(AccessAttempt attempt) {
    if (!context.tool().spec().reportsAccess()) {
      return;
    }
    if (attemptBytes >= MAX_ATTEMPT_BYTES) {
      note("the tool tried more than " + attempts.size() + " files, and the rest are not reported");
    } else if (attempts.add(attempt)) {
      attemptBytes += BYTES_PER_ATTEMPT + 2L * attempt.target().length();
    }
  }

  private synchronized void note(String text) {
    if (notes.size() < MAX_NOTES && notes.add(text)) {
      context.tellOperator(text);
    }
  }

  /** Returns the notes for the operator. */
  synchronized List<String> notes() {
    return List.copyOf(notes);
  }

  synchronized List<AccessAttempt> attempts() {
    return List.copyOf(attempts);
  }
}
