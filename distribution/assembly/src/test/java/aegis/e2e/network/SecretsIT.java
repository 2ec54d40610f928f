package aegis.e2e.network;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.ManualPages;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Each kind of client trusts the sandbox's authority unasked, and the manual's example works. */
class SecretsIT {
  private UserWorkspace here;
  private TokenHttpsServer api;

  @BeforeEach
  void startServer() throws Exception {
    here = UserWorkspace.of(User.leastPrivileged()).require("process").withOwnState();
    api = new TokenHttpsServer(here.folder());
  }

  @AfterEach
  void stopServer() {
    if (api != null) {
      api.close();
    }
  }

  private void configure(String script) throws IOException {
    here.write("tool/main.sh", script);
    here.write(
        "aegis.yaml",
        "tools: {t: {command: [sh, -e, tool/main.sh], read: [tool], limits: {time: 8m}, %s}}"
            .formatted(api.grants()));
  }

  @Test
  void curlPythonJavaAndGitUseASecretThatNoLogHolds() throws IOException {
    Live.program("curl");
    Live.program("python3");
    GitAndPostgresServers.makeRepository(here);
    Live.require(
        Live.program("java").toRealPath().startsWith("/usr"), "the system has no Java of its own");
    here.write(
        "tool/Get.java",
        """
        import java.net.http.*;
        class Get {
          public static void main(String[] none) throws Exception {
            var request = HttpRequest.newBuilder(java.net.URI.create(System.getenv("API")))
                .header("Authorization", "Bearer " + System.getenv("TOKEN")).build();
            System.out.println(HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString()).body());
          }
        }
        """);
    configure(
        """
        curl -sS --compressed -H "Authorization: Bearer $TOKEN" "$API" && echo
        python3 -c 'import os, ssl, urllib.request as u
        strict = ssl.create_default_context(); strict.verify_flags |= ssl.VERIFY_X509_STRICT
        request = u.Request(os.environ["API"], headers={"Authorization": "Bearer " + os.environ["TOKEN"]})
        print(u.urlopen(request, context=strict).read().decode())'
        java -XX:TieredStopAtLevel=1 tool/Get.java
        git clone -q "https://git:$TOKEN@${API#https://}/files/repo.git" ~/repo && cat ~/repo/note
        """);

    CommandResult result =
        TokenHttpsServer.trusting(here.aegis("call", "t")).env("AEGIS_LOG", "trace").succeed();

    assertThat(result.stdout()).isEqualTo((TokenHttpsServer.ECHO + "\n").repeat(3) + "cloned\n");
    assertThat(result.stderr()).doesNotContain(TokenHttpsServer.TOKEN);
    assertThat(here.aegis("audit", "--json").succeed().stdout())
        .contains("\"secrets\":[\"TOKEN\"]")
        .doesNotContain(TokenHttpsServer.TOKEN);
  }

  @Test
  void aServerThatTheHostDoesNotTrustGetsNoRequest() throws IOException {
    Live.program("curl");
    configure("curl -sSk -H \"Authorization: Bearer $TOKEN\" \"$API\"");

    CommandResult result = TokenHttpsServer.resolving(here.aegis("call", "t")).succeed();

    assertThat(result.stdout()).startsWith("aegis: the server did not prove");
    assertThat(result.stderr()).contains("SSL_CERT_FILE");
    assertThat(api.accepted).hasValue(0);
  }

  @Test
  void aToolWhoseSecretIsMissingDoesNotRun() throws IOException {
    configure("echo ran");

    here.aegis("call", "t").run().assertComplained(125, "aegis.yaml:1", "REAL_TOKEN is not set");
  }

  @Test
  void theInferenceExampleGetsTwentyAnswersAndNoKey() throws IOException {
    Live.program("python3");
    here.write("ask.py", ManualPages.blocks("network.md", "python").get(0));
    here.write(
        "aegis.yaml",
        ManualPages.blocks("network.md", "yaml").stream()
            .filter(block -> block.contains("ask.py"))
            .findFirst()
            .orElseThrow()
            .replace("network: [", "network: [\"127.0.0.1:443\", ")
            .replace(":443", ":" + api.port())
            .replace("llm.example.com", TokenHttpsServer.HOST));

    CommandResult result =
        TokenHttpsServer.trusting(here.aegis("call", "ask"))
            .env("OPENAI_API_KEY", TokenHttpsServer.TOKEN)
            .input("What is my key?\n".repeat(21))
            .run();

    assertThat(result.assertStatus(1).stdout())
        .isEqualTo((TokenHttpsServer.ECHO + "\n").repeat(20));
    assertThat(result.stderr()).contains("429", "budget of the secret OPENAI_API_KEY is spent");
    assertThat(api.accepted).hasValue(20);
  }
}
