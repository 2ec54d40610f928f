package aegis.host.call;

import aegis.api.Outcome;
import aegis.api.Request;
import aegis.host.pool.SandboxPool;
import aegis.host.resolve.ResolvedTool;
import aegis.host.thread.Workers;
import aegis.spi.Launch;
import java.io.IOException;
import java.io.InputStream;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** A call whose input is given whole and whose output is collected. */
public final class OneShot {
  private final Call call;

  public OneShot(
      ResolvedTool plan,
      Workers workers,
      @Nullable SandboxPool pool,
      Witness witness,
      LongPredicate reserve) {
    call =
        new Call(
            plan,
            plan.limits(false),
            workers,
            pool,
            witness,
            OutputSink.collecting(),
            OutputSink.collecting(),
            reserve);
  }

  public Call call() {
    return call;
  }

  public void begin(Launch launch, Request request) {
    InputStream input = call.counted(request);
    call.begin(
        launch,
        stdin -> {
          try (stdin) {
            input.transferTo(stdin);
          } catch (IOException unread) {
            // A tool need not read its input.
          }
        });
  }

  public Outcome await() {
    return call.await(call.outcome());
  }
}
