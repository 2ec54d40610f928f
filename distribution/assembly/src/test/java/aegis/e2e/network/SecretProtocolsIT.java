package aegis.e2e.network;

import static aegis.e2e.fixture.RunningCommand.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.Npm;
import aegis.e2e.fixture.RunningCommand;
import aegis.e2e.fixture.SelfSigned;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** WebSocket, HTTP/2 and gRPC reach a secret's host, with Node's own clients and servers. */
class SecretProtocolsIT {
  private static final String TOKEN = "tok-4f9a1c77e2-0b3d";
  private static final String MASKED = "real Bearer " + "*".repeat(TOKEN.length());

  private static UserWorkspace here;
  private static Path scripts;
  private static String node;
  private static JsonNode ports;
  @AutoClose private static RunningCommand servers;

  @BeforeAll
  static void startServers() throws IOException {
    here = UserWorkspace.of(User.leastPrivileged()).require("process");
    scripts = Npm.install("protocols");
    node = Live.program("node").toRealPath().toString();
    SelfSigned.write(here, "rsa:2048");
    servers = here.command(node, scripts + "/servers.mjs").env("REAL_TOKEN", TOKEN).start();
    eventually(
        "the servers listen",
        () -> !servers.process().isAlive() || servers.stderr().contains("}\n"));
    ports = new ObjectMapper().readTree(servers.stderr());
  }

  private static CommandResult call(String protocol, String rules) throws IOException {
    here.write(
        "aegis.yaml",
        """
        tools:
          t:
            command: [%s, %s/client.mjs, %s, "%s"]
            read: [%2$s]
            network: ["localhost:%4$s"]
            secrets: {TOKEN: {from-env: REAL_TOKEN, hosts: [localhost], %s}}
        """
            .formatted(node, scripts, protocol, ports.path(protocol), rules));
    CommandResult result =
        here.aegis("call", "t")
            .env("REAL_TOKEN", TOKEN)
            .env("SSL_CERT_FILE", here.path("cert.pem"))
            .run();
    assertThat(result.toString()).doesNotContain(TOKEN);
    return result;
  }

  @ParameterizedTest
  @ValueSource(strings = {"ws", "wss"})
  void aWebSocketGetsTheSecretAndItsMessagesAreMasked(String protocol) throws IOException {
    assertThat(call(protocol, "methods: [websocket]").assertStatus(0).stdout().lines())
        .containsExactlyInAnyOrder("ping " + MASKED, "first " + MASKED, "second large " + MASKED);
  }

  @Test
  void aSecretThatMayOnlyGetOpensNoWebSocket() throws IOException {
    assertThat(call("ws", "methods: [GET]").assertStatus(1).stderr())
        .contains("403", "only for GET");
  }

  @ParameterizedTest
  @ValueSource(strings = {"h2c", "h2"})
  void http2GetsTheSecretWithinItsRulesAndARefusalSparesOtherStreams(String protocol)
      throws IOException {
    List<String> lines = call(protocol, "paths: [/read]").assertStatus(0).stdout().lines().toList();

    assertThat(lines.get(0))
        .isEqualTo("403 aegis: the secret TOKEN may be used only for requests to /read");
    assertThat(lines.subList(1, lines.size()))
        .hasSize(6)
        .containsOnly("header " + MASKED, "body " + MASKED + " large", "trailer " + MASKED);
  }

  @ParameterizedTest
  @ValueSource(strings = {"grpc", "grpcs"})
  void grpcGetsTheSecretAndAStreamIsNotHeldBack(String protocol) throws IOException {
    List<String> lines =
        call(protocol, "paths: [/test.Echo/Read, /test.Echo/Chat]")
            .assertStatus(0)
            .stdout()
            .lines()
            .toList();

    assertThat(lines.get(0)).startsWith("write 7 PERMISSION_DENIED: aegis: the secret TOKEN");
    assertThat(lines.subList(1, lines.size()))
        .containsExactly("read " + MASKED, "one " + MASKED, "two " + MASKED);
  }
}
