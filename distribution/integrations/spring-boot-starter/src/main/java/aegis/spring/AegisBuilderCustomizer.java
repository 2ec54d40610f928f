package aegis.spring;

import aegis.host.Aegis;

/**
 * A bean that changes the host's settings, after the {@code aegis.*} properties have been applied.
 */
@FunctionalInterface
public interface AegisBuilderCustomizer {
  /** Changes the builder, and does not build it. */
  void customize(Aegis.Builder builder);
}
