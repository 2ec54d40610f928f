package aegis.spring;

import aegis.tools.ConfiguredTools;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;

/** Adds the meters whose names start with {@code aegis}. */
@AutoConfiguration(after = AegisAutoConfiguration.class)
@ConditionalOnBooleanProperty(name = "aegis.enabled", matchIfMissing = true)
@ConditionalOnClass(MeterRegistry.class)
@ConditionalOnBean(ConfiguredTools.class)
public final class AegisMetricsAutoConfiguration {
  AegisMetricsAutoConfiguration() {}

  @Bean
  @ConditionalOnMissingBean(name = "aegisMetrics")
  MeterBinder aegisMetrics(ConfiguredTools tools) {
    return new AegisMetrics(tools);
  }
}
