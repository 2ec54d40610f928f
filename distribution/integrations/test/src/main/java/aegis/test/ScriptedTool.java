package aegis.test;

import static java.util.Objects.requireNonNull;

import aegis.api.Capability;
import aegis.api.Grant;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Restriction;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * A tool that runs no program, and gives the outcomes of its script: one step for each call, and
 * the last step from then on. It is safe for concurrent use.
 *
 * <p>Revocation, leases, call budgets and cancellation work as on a host. Nothing else of a host
 * does: no argument is validated, no limit or flow rule is applied, and nothing is audited.
 *
 * <pre>{@code
 * ScriptedTool count = ScriptedTool.named("count").thenReturn(Outcomes.succeeded("3\n"));
 * new WordCounter(count.capability()).count("one two three");
 * assertEquals("one two three", count.calls().get(0).inputText());
 * }</pre>
 */
public final class ScriptedTool {
  private final String name;
  private final Grant grant;
  private final List<Function<Request, CompletableFuture<Outcome>>> steps = new ArrayList<>();
  private final List<ScriptedCall> calls = new ArrayList<>();
  private final List<Restriction> restrictions = new ArrayList<>();
  private int nextStep;

  private ScriptedTool(String name) {
    this.name = name;
    grant = new ScriptedCapability(this, List.of(), Restriction.none()).grant();
  }

  /** Returns a tool with an empty script. Calling it throws until a step is added. */
  public static ScriptedTool named(String name) {
    return new ScriptedTool(requireNonNull(name));
  }

  /** Adds a step that gives this outcome. */
  public ScriptedTool thenReturn(Outcome outcome) {
    return thenWaitFor(CompletableFuture.completedFuture(requireNonNull(outcome)));
  }

  /** Adds a step that computes its outcome, on the caller's thread. What it throws is thrown. */
  public ScriptedTool thenAnswer(Function<Request, Outcome> answer) {
    return add(
        answer.andThen(outcome -> CompletableFuture.completedFuture(requireNonNull(outcome))));
  }

  /**
   * Adds a step that runs until the test completes this future, or until the call is killed. A
   * future that fails gives {@link Outcomes#failed}.
   */
  public ScriptedTool thenWaitFor(CompletableFuture<Outcome> outcome) {
    requireNonNull(outcome);
    return add(request -> outcome);
  }

  private synchronized ScriptedTool add(Function<Request, CompletableFuture<Outcome>> step) {
    steps.add(step);
    return this;
  }

  /** Returns the capability to hand to the code under test. */
  public Capability capability() {
    return grant.capability();
  }

  /** Returns the grant that revokes {@link #capability} and its delegates. */
  public Grant grant() {
    return grant;
  }

  /** Returns each call and session that reached the script, in order. */
  public synchronized List<ScriptedCall> calls() {
    return List.copyOf(calls);
  }

  /** Returns the restriction of each delegation, in order. */
  public synchronized List<Restriction> restrictions() {
    return List.copyOf(restrictions);
  }

  String name() {
    return name;
  }

  synchronized void recordDelegation(Restriction restriction) {
    restrictions.add(restriction);
  }

  /** Records a call, and returns its step. */
  synchronized Function<Request, CompletableFuture<Outcome>> takeStep(ScriptedCall call) {
    if (steps.isEmpty()) {
      throw new IllegalStateException(this + " was called, and has no step. Add one: thenReturn");
    }
    calls.add(call);
    nextStep = Math.min(nextStep + 1, steps.size());
    return steps.get(nextStep - 1);
  }

  @Override
  public String toString() {
    return "scripted tool \"" + name + "\"";
  }
}
