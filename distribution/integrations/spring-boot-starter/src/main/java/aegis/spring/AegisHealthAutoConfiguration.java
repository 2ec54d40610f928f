package aegis.spring;

import aegis.tools.ConfiguredTools;
import aegis.tools.ToolsStatus;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;

/** Adds the health indicator {@code aegis}. */
@AutoConfiguration(after = AegisAutoConfiguration.class)
@ConditionalOnBooleanProperty(name = "aegis.enabled", matchIfMissing = true)
@ConditionalOnClass(HealthIndicator.class)
@ConditionalOnBean(ConfiguredTools.class)
@ConditionalOnEnabledHealthIndicator("aegis")
public final class AegisHealthAutoConfiguration {
  AegisHealthAutoConfiguration() {}

  /** A revoked tool is the operator's own decision, so it leaves the application up. */
  @Bean
  @ConditionalOnMissingBean(name = "aegisHealthIndicator")
  HealthIndicator aegisHealthIndicator(ConfiguredTools tools) {
    return () -> {
      ToolsStatus status = tools.status();
      return (status.problems().isEmpty() ? Health.up() : Health.down())
          .withDetail("offered", status.offered())
          .withDetail("revoked", status.revoked())
          .withDetail("problems", status.problems())
          .build();
    };
  }
}
