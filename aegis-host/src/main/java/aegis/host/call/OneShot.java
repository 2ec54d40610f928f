package aegis.host.call;

import aegis.api.Outcome;
import aegis.api.Request;
import aegis.host.binding.Plan;
import aegis.host.thread.Workers;
import aegis.spi.Launch;
import java.io.IOException;
import java.util.concurrent.ExecutionException;

/** A call whose input is given whole and whose output is collected. */
public final class OneShot {
  private final Call call;

  public OneShot(Plan plan, Workers workers) {
    call = new Call(plan, plan.limits(false), workers, Sink.collecting(), Sink.collecting());
  }

  public Call call() {
    return call;
  }

  public void begin(Launch launch, Request request) {
    call.begin(
        launch,
        stdin -> {
          try (stdin) {
            request.input().transferTo(stdin);
          } catch (IOException unread) {
            // A tool need not read its input.
          }
        });
  }

  public Outcome await() {
    try {
      return call.outcome().get();
    } catch (InterruptedException e) {
      call.end(Verdict.severed("the caller was interrupted"));
      Outcome outcome = call.outcome().join();
      Thread.currentThread().interrupt();
      return outcome;
    } catch (ExecutionException e) {
      throw new IllegalStateException("the call has no outcome", e);
    }
  }
}
