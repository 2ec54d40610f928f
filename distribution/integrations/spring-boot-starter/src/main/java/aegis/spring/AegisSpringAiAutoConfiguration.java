package aegis.spring;

import aegis.tools.ToolSet;
import org.springframework.ai.chat.client.ChatClientBuilderCustomizer;
import org.springframework.ai.tool.ToolCallbackProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Offers the tools to Spring AI. */
@AutoConfiguration(after = AegisAutoConfiguration.class)
@ConditionalOnBooleanProperty(name = "aegis.enabled", matchIfMissing = true)
@ConditionalOnClass(ToolCallbackProvider.class)
@ConditionalOnBean(ToolSet.class)
public final class AegisSpringAiAutoConfiguration {
  AegisSpringAiAutoConfiguration() {}

  @Bean
  @ConditionalOnMissingBean
  AegisToolCallbackProvider aegisToolCallbackProvider(ToolSet tools) {
    return new AegisToolCallbackProvider(tools);
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(ChatClientBuilderCustomizer.class)
  @ConditionalOnBooleanProperty(name = "aegis.enabled", matchIfMissing = true)
  static final class ForChatClients {
    @Bean
    ChatClientBuilderCustomizer aegisConversations() {
      return builder -> builder.defaultAdvisors(new AegisConversationAdvisor());
    }
  }
}
