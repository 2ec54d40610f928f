package aegis.bench;

import java.io.IOException;
import java.util.List;

/** One measurement. If something that it needs is missing, it throws with the cause. */
interface Row {
  List<Figure> measure(Stage stage) throws IOException, InterruptedException;
}
