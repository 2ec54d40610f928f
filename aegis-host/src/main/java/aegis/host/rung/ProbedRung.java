package aegis.host.rung;

import aegis.host.config.Tool;
import aegis.host.plugin.LoadedRung;
import aegis.spi.Feature;
import aegis.spi.Probe;
import aegis.spi.RungDescriptor;
import aegis.spi.RungException;
import aegis.spi.Sandbox;
import aegis.spi.SandboxSpec;
import java.util.List;
import java.util.Optional;

/** A rung under one set of options, and what it found on this machine. */
public record ProbedRung(LoadedRung loaded, HostRungContext context, Probe probe) {
  /** Returns the kind of machine that its tools must be built for. */
  public String machine() {
    return descriptor()
        .machine()
        .orElseGet(() -> System.getProperty("os.arch").replace("amd64", "x86_64"));
  }

  public Optional<List<String>> commandOf(Tool tool) {
    return tool.commandFor(machine());
  }

  public RungDescriptor descriptor() {
    return loaded.descriptor();
  }

  public boolean offers(Feature feature) {
    return probe.reason().isEmpty()
        && descriptor().features().contains(feature)
        && !probe.lacking().containsKey(feature);
  }

  public Sandbox prepare(SandboxSpec spec) throws RungException {
    return loaded.rung().prepare(spec, context);
  }

  /** Tells the operator that the rung failed at something that no call's outcome shows. */
  public void reportFailure(String action, Throwable failure) {
    context.services().notices().throttled("", this + " could not " + action + ": " + failure);
  }

  /** Returns a sentence on why a feature is not offered, with the fix. */
  public String whyNot(Feature feature) {
    return probe.lacking().getOrDefault(feature, "Choose a rung that has " + feature);
  }

  @Override
  public String toString() {
    return "rung \"" + descriptor().name() + "\"";
  }
}
