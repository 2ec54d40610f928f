package aegis.api;

import aegis.api.mint.MintedCapability;
import java.util.concurrent.CompletableFuture;

/**
 * The right to run one confined tool. This is all that an agent should be handed: it names no rung,
 * and nothing reachable from it widens its authority. It is safe for concurrent use.
 *
 * <p>Only a host makes capabilities, apart from the scripted ones of {@code aegis-test}. The module
 * system enforces that on the module path; on the class path, reflection can open any object in the
 * JVM.
 */
public sealed interface Capability permits MintedCapability {
  /** Returns the tool's name, as the operator gave it. */
  String name();

  /**
   * Runs the tool once in a fresh sandbox and collects its output. When this returns, the tool and
   * all that it started are dead. Whatever the tool or the rung does comes back as an outcome, not
   * as an exception. Interrupting the caller severs the call and leaves the interrupt flag set.
   */
  Outcome invoke(Request request);

  /**
   * As {@link #invoke}, but returns at once. Cancelling the future kills the tool, and so does
   * completing it in any other way, as {@link CompletableFuture#orTimeout} does. Cancelling a
   * future that was derived from it does not. The host never completes it exceptionally.
   */
  CompletableFuture<Outcome> invokeAsync(Request request);

  /**
   * Starts the tool in a fresh sandbox and connects its streams. A session that could not start has
   * already ended, and its outcome says why.
   */
  Session open(Request request);

  /**
   * Derives a capability with no more authority than this one. It is severed when this one is, and
   * its calls count against this one's budget.
   *
   * @throws IllegalArgumentException if the restriction names a file or variable that this
   *     capability lacks, or asks for something that cannot be enforced
   */
  Grant delegate(Restriction restriction);
}
