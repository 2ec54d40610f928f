package aegis.spring;

import aegis.host.config.ConfigException;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Reports why Aegis cannot start in Spring's short form, without a stack trace. */
final class ConfigFailureAnalyzer extends AbstractFailureAnalyzer<ConfigException> {
  @Override
  protected FailureAnalysis analyze(Throwable failure, ConfigException cause) {
    return new FailureAnalysis(
        "Aegis cannot start: " + cause.getMessage(),
        "Make the change that is described above. No tool runs with less confinement than it asks"
            + " for.",
        cause);
  }
}
