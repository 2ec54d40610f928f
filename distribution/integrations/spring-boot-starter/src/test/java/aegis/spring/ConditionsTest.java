package aegis.spring;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.host.Aegis;
import aegis.host.config.Tool;
import aegis.test.Outcomes;
import aegis.test.ScriptedTool;
import aegis.tools.ToolSet;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.ai.tool.ToolCallbackProvider;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

class ConditionsTest {
  private final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withConfiguration(
              AutoConfigurations.of(
                  AegisAutoConfiguration.class,
                  AegisHealthAutoConfiguration.class,
                  AegisMetricsAutoConfiguration.class,
                  AegisSpringAiAutoConfiguration.class));

  @Test
  void scriptedToolsTakeThePlaceOfTheHostAndTheConfig() {
    ScriptedTool date = ScriptedTool.named("date").thenReturn(Outcomes.succeeded("Monday"));
    ToolSet scripted =
        ToolSet.of(List.of(Tool.builder("date").command("date").build()), date.capability());

    runner
        .withSystemProperties("os.name=Mac OS X")
        .withBean(ToolSet.class, () -> scripted)
        .run(
            context -> {
              assertThat(context)
                  .doesNotHaveBean(Aegis.class)
                  .doesNotHaveBean(HealthIndicator.class);
              assertThat(
                      context.getBean(ToolCallbackProvider.class).getToolCallbacks()[0].call("{}"))
                  .isEqualTo("Monday");
            });
  }

  @Test
  void nothingIsSetUpWhenItIsTurnedOff() {
    runner
        .withPropertyValues("aegis.enabled=false")
        .run(
            context ->
                assertThat(context.getBeanDefinitionNames())
                    .noneMatch(name -> name.contains("aegis")));
  }

  @Test
  void aCustomizerComesAfterTheProperties(@TempDir Path folder) {
    runner
        .withPropertyValues("aegis.tools-enabled=false", "aegis.state=" + folder.resolve("first"))
        .withBean(AegisBuilderCustomizer.class, () -> host -> host.state(folder.resolve("second")))
        .run(
            context ->
                assertThat(context.getBean(Aegis.class).state())
                    .isEqualTo(folder.resolve("second")));
  }

  @Test
  void eachPropertyHasMetadataAndARowInTheManual() throws IOException {
    JsonNode metadata =
        new ObjectMapper()
            .readTree(new File("target/classes/META-INF/spring-configuration-metadata.json"));
    String manual = Files.readString(Path.of("../../../docs/frameworks.md"));

    assertThat(metadata.path("properties"))
        .hasSize(AegisProperties.class.getRecordComponents().length + 1)
        .allSatisfy(
            property -> {
              assertThat(property.path("description").asText()).isNotBlank();
              assertThat(manual).contains("`" + property.path("name").asText() + "`");
            });
  }
}
