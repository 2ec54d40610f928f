package aegis.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import aegis.api.Capability;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.host.Aegis;
import aegis.host.config.Tool;
import aegis.tools.Approval;
import aegis.tools.ToolSet;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.client.advisor.api.MemoryAdvisor;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.tool.ToolCallbackProvider;
import org.springframework.beans.BeansException;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.event.EventListener;

/**
 * A real application, with Spring AI, the actuator and the process rung. Only the model is
 * scripted.
 */
@ExtendWith(OutputCaptureExtension.class)
class StarterTest {
  private static final String CONFIG =
      """
      tools:
        say: {command: [echo, "{n}"], parameters: {n: {type: integer, maximum: 9}}}
        secret: {command: [echo, "1000"], secrecy: [hr]}
        post: {command: [tee, out/page], write: [out]}
        careful: {command: [cat], approve: true}
      """;

  @EnableAutoConfiguration
  static class Application {
    @Bean
    ChatModel model() {
      return new ScriptedModel();
    }

    @EventListener
    void decide(Approval approval) {
      if (approval.arguments().contains("please")) {
        approval.allow();
      } else {
        approval.deny();
      }
    }
  }

  @TempDir Path folder;
  private ConfigurableApplicationContext context;

  @BeforeEach
  void makeFiles() throws IOException {
    Files.createDirectory(folder.resolve("out"));
    Files.writeString(folder.resolve("aegis.yaml"), CONFIG);
    Files.writeString(folder.resolve("gvisor.yaml"), "tools: {box: {command: [sh], rung: gvisor}}");
  }

  @AfterEach
  void stop() {
    Optional.ofNullable(context).ifPresent(ConfigurableApplicationContext::close);
  }

  private void start(String... arguments) {
    try {
      context =
          new SpringApplicationBuilder(Application.class)
              .properties(
                  Map.of(
                      "aegis.config",
                      folder + "/aegis.yaml ",
                      "aegis.state",
                      folder + "/state",
                      "spring.main.banner-mode",
                      "off",
                      "logging.level.root",
                      "warn"))
              .run(arguments);
    } catch (RuntimeException e) {
      assumeTrue(
          System.getenv("AEGIS_REQUIRE_LIVE") != null || !e.getMessage().contains("is not usable"),
          e.getMessage());
      throw e;
    }
  }

  private ChatClient.ChatClientRequestSpec ask(Object chat, String call) {
    return context
        .getBean(ChatClient.Builder.class)
        .build()
        .prompt(call)
        .tools(context.getBean(ToolCallbackProvider.class))
        .advisors(advisor -> advisor.param(MemoryAdvisor.CONVERSATION_ID, chat));
  }

  @Test
  void eachChatMemoryIsAConversationAlsoWhenStreaming() {
    start();

    assertThat(ask(7, "secret {}").call().content()).isEqualTo("1000\n");

    assertThat(ask("7", "post {}").call().content()).startsWith("Error: ").contains("hr");
    assertThat(ask("7", "post {}").stream().content().blockLast()).contains("hr");
    assertThat(folder.resolve("out/page")).doesNotExist();
    assertThat(ask("8", "post {}").call().content()).isEqualTo("(no output)");
    assertThat(folder.resolve("out/page")).exists();
  }

  /** Spring AI replaces the host's JSON Schema validator with its next major version. */
  @Test
  void argumentsAreValidatedAndEachCallIsMeasured() throws ClassNotFoundException {
    start();
    assertThat(Class.forName("com.networknt.schema.Schema").getMethods())
        .anyMatch(method -> method.toString().contains("tools.jackson"));

    assertThat(ask(1, "say {\"n\": 9}").call().content()).isEqualTo("9\n");
    assertThat(ask(1, "say {\"n\": 10}").call().content()).contains("does not fit its schema");
    context.getBean(ToolSet.class).call("1", "invented", "");

    MeterRegistry meters = context.getBean(MeterRegistry.class);
    assertThat(meters.get("aegis.calls").timers())
        .map(
            timer ->
                timer.getId().getTag("tool")
                    + " "
                    + timer.getId().getTag("outcome")
                    + " "
                    + timer.count())
        .containsExactlyInAnyOrder("say ok 1", "say error 1", "unknown error 1");
    assertThat(
            Stream.of(
                "tools.offered",
                "conversations",
                "calls.in.flight",
                "approvals.waiting",
                "tools.unavailable"))
        .map(name -> meters.get("aegis." + name).gauge().value())
        .containsExactly(4.0, 1.0, 0.0, 0.0, 0.0);
  }

  @Test
  void aCallThatWaitsForApprovalIsAnEvent() {
    start();

    assertThat(ask(1, "careful {\"input\": \"please\"}").call().content()).isEqualTo("please");
    assertThat(ask(1, "careful {\"input\": \"now\"}").call().content()).contains("denied");
  }

  @Test
  void healthIsDownWhileAToolCannotRun() throws Exception {
    start();
    HealthIndicator health = context.getBean("aegisHealthIndicator", HealthIndicator.class);
    assertThat(health.health().getStatus()).isEqualTo(Status.UP);

    Files.writeString(folder.resolve("aegis.yaml"), CONFIG.replace("[out]", "[gone]"));

    while (health.health().getStatus().equals(Status.UP)) {
      Thread.sleep(10);
    }
    assertThat(health.health().getDetails().get("problems").toString()).contains("post", "gone");
  }

  @Test
  void theHostIsABeanThatIsClosedWithTheApplication() {
    for (String tools : List.of("true", "false")) {
      start("--aegis.tools-enabled=" + tools);
      Aegis host = context.getBean(Aegis.class);
      Capability cat = host.grant(Tool.builder("cat").command("cat").build()).capability();
      assertThat(host.state()).isEqualTo(folder.resolve("state"));
      assertThat(cat.invoke(Request.of("x")).stdoutText()).isEqualTo("x");

      context.close();

      assertThat(cat.invoke(Request.empty())).isInstanceOf(Outcome.Severed.class);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          confg=x | has no property aegis.confg | aegis.config, aegis.state
          config=FOLDER/none.yaml | there is no config at | aegis.tools-enabled=false
          config=classpath:aegis.yaml | aegis.config | Give a path
          config=FOLDER/gvisor.yaml | "gvisor" is not installed | dev.aegis:aegis-rung-
          plugins=FOLDER/none | aegis.plugins | Create it
          protect=FOLDER/none | aegis.protect | Create it
          concurrency=0 | aegis.concurrency | from 1 to
          max-active=many | aegis.max-active | to int
          idle-time=0 | aegis.idle-time | such as 30m
          """)
  void aMistakeStopsTheStartWithItsCauseAndFix(
      String property, String cause, String fix, CapturedOutput output) {
    String argument = "--aegis." + property.replace("FOLDER", folder.toString());

    assertThatThrownBy(() -> start(argument, "--spring.main.lazy-initialization=true"))
        .isInstanceOf(BeansException.class);

    assertThat(output.getAll().replaceFirst("(?s).*(APPLICATION FAILED TO START)", "$1"))
        .contains("FAILED TO START", cause, fix);
  }
}
