package aegis.bench;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletionService;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Runs pieces of work side by side, on threads that are kept, so that no sample pays for one. */
final class ParallelRunner {
  private static final ExecutorService POOL = Executors.newCachedThreadPool();

  private ParallelRunner() {}

  /** Returns when all have ended, or throws the first failure. */
  static void together(List<Contender.Work> pieces) throws IOException, InterruptedException {
    CompletionService<Boolean> ended = new ExecutorCompletionService<>(POOL);
    for (Contender.Work piece : pieces) {
      Future<Boolean> unused =
          ended.submit(
              () -> {
                piece.run();
                return true;
              });
    }
    try {
      for (int i = 0; i < pieces.size(); i++) {
        ended.take().get();
      }
    } catch (ExecutionException e) {
      throw new IOException(e.getMessage(), e);
    }
  }
}
