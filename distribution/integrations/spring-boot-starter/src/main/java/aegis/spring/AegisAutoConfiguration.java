package aegis.spring;

import aegis.host.Aegis;
import aegis.tools.ConfiguredTools;
import aegis.tools.ToolSet;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;

/**
 * Sets up the tools of a config and their host. A {@link ToolSet} bean of the application's own
 * takes the place of both, so a test can use scripted tools on any system.
 */
@AutoConfiguration
@ConditionalOnBooleanProperty(name = "aegis.enabled", matchIfMissing = true)
@EnableConfigurationProperties(AegisProperties.class)
public final class AegisAutoConfiguration {
  AegisAutoConfiguration() {}

  private static void configure(
      Aegis.Builder host,
      AegisProperties properties,
      ObjectProvider<AegisBuilderCustomizer> customizers) {
    properties.applyTo(host);
    customizers.orderedStream().forEach(customizer -> customizer.customize(host));
  }

  /** It is never lazy, so that a tool that cannot run stops the application at its start. */
  @Bean
  @Lazy(false)
  @ConditionalOnMissingBean(ToolSet.class)
  @ConditionalOnBooleanProperty(name = "aegis.tools-enabled", matchIfMissing = true)
  ConfiguredTools aegisTools(
      AegisProperties properties,
      ObjectProvider<AegisBuilderCustomizer> customizers,
      ApplicationEventPublisher events) {
    return properties
        .tools()
        .host(host -> configure(host, properties, customizers))
        .onApproval(events::publishEvent)
        .open();
  }

  /** The tools close their host. */
  @Bean(destroyMethod = "")
  @ConditionalOnMissingBean
  @ConditionalOnBean(ConfiguredTools.class)
  Aegis aegis(ConfiguredTools tools) {
    return tools.host();
  }

  @Bean
  @Lazy(false)
  @ConditionalOnMissingBean
  @ConditionalOnBooleanProperty(name = "aegis.tools-enabled", havingValue = false)
  Aegis aegisWithoutTools(
      AegisProperties properties, ObjectProvider<AegisBuilderCustomizer> customizers) {
    Aegis.Builder host = Aegis.builder();
    configure(host, properties, customizers);
    return host.build();
  }
}
