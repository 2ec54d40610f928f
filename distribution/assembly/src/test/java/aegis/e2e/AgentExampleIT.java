package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.ShippedExample;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** The LangChain4j example builds apart from the reactor, and passes its own tests. */
class AgentExampleIT {
  @Test
  void itsTestsPass() throws IOException {
    UserWorkspace.of(User.BUILDER).require("process");
    ShippedExample example = IntegrationsIT.example("langchain4j");

    example.maven("verify").succeed();

    assertThat(
            example.folder().resolve("target/surefire-reports/com.example.agent.AssistantTest.txt"))
        .content()
        .containsPattern("Tests run: [1-9]\\d*, Failures: 0, Errors: 0, Skipped: 0");
  }
}
