package aegis.bench;

import java.time.Duration;

/** How much a row measures: for at least this time, and at least this many samples of each side. */
record Effort(Duration time, int samples) {}
