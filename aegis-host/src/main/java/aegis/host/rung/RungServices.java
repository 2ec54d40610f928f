package aegis.host.rung;

import aegis.host.notice.Notices;
import aegis.host.thread.Workers;
import java.nio.file.Path;
import java.util.function.Consumer;

/** The services that one host offers to all its rungs. */
public record RungServices(
    Path cache, Workers workers, Consumer<String> progress, Notices notices) {}
