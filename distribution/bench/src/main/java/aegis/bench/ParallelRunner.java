package aegis.bench;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletionService;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Runs tasks in parallel on pooled threads, so that no sample includes starting a thread. */
final class ParallelRunner {
  private static final ExecutorService POOL = Executors.newCachedThreadPool();

  private ParallelRunner() {}

  /** Returns when all have ended, or throws the first failure. */
  static void runAll(List<Contender.Work> tasks) throws IOException, InterruptedException {
    CompletionService<Boolean> ended = new ExecutorCompletionService<>(POOL);
    for (Contender.Work task : tasks) {
      Future<Boolean> unused =
          ended.submit(
              () -> {
                task.run();
                return true;
              });
    }
    try {
      for (int i = 0; i < tasks.size(); i++) {
        ended.take().get();
      }
    } catch (ExecutionException e) {
      throw new IOException(e.getMessage(), e);
    }
  }
}
