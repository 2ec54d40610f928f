package aegis.bench;

import java.io.IOException;
import java.util.List;

/** One measurement. If something that it needs is missing, it throws with the cause. */
interface Benchmark {
  List<BenchmarkResult> measure(BenchmarkContext context) throws IOException, InterruptedException;
}
