package aegis.host;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.fail;

import aegis.api.Capability;
import aegis.api.Grant;
import aegis.api.Request;
import aegis.api.Restriction;
import aegis.api.Session;
import aegis.host.config.Secret;
import aegis.host.config.Tool;
import aegis.spi.Connection;
import aegis.spi.Feature;
import aegis.spi.Network;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The test asks what a rung would ask for its tool. Nothing is dialled but a local server. */
class NetworkTest extends HostFixture {
  private static final String API = "api.example.com";
  private static final String PUBLIC = "203.0.113.7";

  private FakeSystemAccess outside;
  private Aegis host;
  private Grant grant;
  private Session session;

  @BeforeEach
  void startHost() throws IOException {
    outside = new FakeSystemAccess();
    outside.names.put(API, List.of(PUBLIC));
    host = start(builder().rung(rung).outside(outside));
  }

  @AfterEach
  void stopServer() throws IOException {
    outside.close();
  }

  private Network open(String... grants) {
    Tool.Builder tool = tool("cat");
    List.of(grants).forEach(tool::network);
    grant = host.grant(tool.build());
    return open(grant.capability());
  }

  private Network open(Capability capability) {
    session = capability.open(Request.empty());
    return rung.lastLaunch().network();
  }

  private List<String> notes() throws Exception {
    session.stdin().close();
    return host.report(session.await()).notes();
  }

  private static void assertRefused(Network network, String name, int port) {
    assertThatThrownBy(() -> network.connect(name, port)).isInstanceOf(IOException.class);
  }

  @Test
  void aGrantedConnectionCarriesBothHalvesAndIsAudited() throws Exception {
    Network network = open(API + ":443");
    assertThat(network.resolves("API.example.com.")).isTrue();
    assertThat(outside.lookedUp).isEmpty();

    try (Connection connection = network.connect(API, 443);
        Socket server = outside.server.accept()) {
      connection.output().write("ping".getBytes(UTF_8));
      connection.output().close();
      assertThat(server.getInputStream().readAllBytes()).asString().isEqualTo("ping");
      server.getOutputStream().write("pong!".getBytes(UTF_8));
      server.shutdownOutput();
      assertThat(connection.input()).hasContent("pong!");
    }

    assertThat(notes()).isEmpty();
    assertThat(outside.dialled).containsExactly(PUBLIC + ":443");
    assertThat(events(host)).containsExactly("start", "connect", "disconnect", "call");
    assertThat(records(host).get(2).toString())
        .contains("\"endpoint\":\"api.example.com:443\"", "\"sent\":4,\"received\":5")
        .doesNotContain("ping");
  }

  @Test
  void whatATapTakesIsAudited() throws Exception {
    try (Connection connection = open(API + ":443").connect(API, 443);
        Socket server = outside.server.accept()) {
      Connection.Tap tap =
          (local, remote) -> {
            assertThat(local).isEqualTo(server.getRemoteSocketAddress());
            assertThat(remote).isEqualTo(server.getLocalSocketAddress());
            return 7;
          };
      assertThat(connection.read(tap)).isEqualTo(7);
      assertThat(connection.read((local, remote) -> -1)).isEqualTo(-1);
    }

    assertThat(notes()).isEmpty();
    assertThat(records(host).get(2).toString()).contains("\"received\":7");
  }

  @Test
  void revocationEndsAConnectionUnderATapAndVoidsWhatThatTook() throws Exception {
    try (Connection connection = open(API + ":443").connect(API, 443);
        Socket server = outside.server.accept()) {
      Connection.Tap tap =
          (local, remote) -> {
            grant.revoke();
            assertThat(server.getInputStream().read()).isEqualTo(-1);
            return 7;
          };
      assertThatThrownBy(() -> connection.read(tap)).isInstanceOf(IOException.class);
      assertThatThrownBy(() -> connection.read((local, remote) -> fail("a tap after the end")))
          .isInstanceOf(IOException.class);
    }
  }

  @Test
  void whatIsNotGrantedIsNotEvenLookedUpAndTheOperatorLearnsTheGrant() throws Exception {
    Network network = open(API + ":443");

    assertThat(network.resolves("other.example.com")).isFalse();
    assertRefused(network, API, 80);
    assertRefused(network, PUBLIC, 443);
    assertRefused(network, API + "\r\n", 443);

    assertThat(outside.lookedUp).isEmpty();
    assertThat(outside.dialled).isEmpty();
    assertThat(String.join("\n", notes()))
        .contains("--network other.example.com:443", "--network api.example.com:80")
        .doesNotContain("\r");
    assertThat(events(host)).filteredOn("network-refusal"::equals).hasSize(4);
  }

  @Test
  void aWildcardCoversTheNamesBelowItsDomainOnly() {
    Network network = open("*.example.com:443");

    assertThat(List.of(API, "a.b.example.com")).allMatch(network::resolves);
    assertThat(List.of("example.com", "evilexample.com", API + ".evil.net", "*.example.com"))
        .noneMatch(network::resolves);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "127.0.0.1",
        "0.0.0.0",
        "10.1.2.3",
        "172.31.0.1",
        "192.168.1.1",
        "169.254.7.7",
        "100.64.0.1",
        "224.0.0.1",
        "::1",
        "::",
        "fe80::1",
        "fd00::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
        "2002:a00:1::1"
      })
  void aNameThatResolvesToNoPublicAddressIsRefused(String address) throws Exception {
    outside.names.put(API, List.of(address));

    assertRefused(open(API + ":443"), API, 443);

    assertThat(outside.dialled).isEmpty();
    assertThat(notes()).singleElement().asString().contains("not a public address", "--network");
  }

  @Test
  void aPrivateAddressIsDialledIfAGrantNamesIt() throws IOException {
    outside.names.put(API, List.of("10.0.0.4", "10.0.0.5"));
    Network network = open(API + ":443", "10.0.0.5:443", "localhost:5432");

    network.connect(API, 443).close();
    network.connect("localhost", 5432).close();
    network.connect("::1", 5432).close();
    assertRefused(network, "127.0.0.2", 5432);

    assertThat(outside.dialled)
        .containsExactly("10.0.0.5:443", "127.0.0.1:5432", "0:0:0:0:0:0:0:1:5432");
  }

  @Test
  void eachConnectionDialsOnlyTheAddressesThatWereJustChecked() throws Exception {
    outside.names.put(API, List.of("10.0.0.1", "203.0.113.1", PUBLIC));
    outside.down.add("203.0.113.1");
    Network network = open(API + ":443");
    network.connect(API, 443).close();

    outside.names.put(API, List.of("10.0.0.1"));
    assertRefused(network, API, 443);

    assertThat(outside.dialled).containsExactly("203.0.113.1:443", PUBLIC + ":443");
  }

  @Test
  void connectionsAreBoundedAndAClosedOneMakesRoom() throws IOException {
    Network network = open(API + ":443");
    Connection last = null;
    for (int i = 0; i < 128; i++) {
      last = network.connect(API, 443);
    }

    assertRefused(network, API, 443);
    last.close();
    network.connect(API, 443);
    assertThat(outside.dialled).hasSize(129);
  }

  @Test
  void aToolCannotFloodTheLogWithRefusals() throws Exception {
    Network network = open();
    for (int i = 0; i < 1000; i++) {
      network.resolves("name" + i + ".example.com");
    }

    assertThat(notes()).hasSize(64);
    assertThat(records(host)).hasSize(66).last().asString().contains("\"moreNetworkFaults\":936");
  }

  @Test
  void revocationClosesOpenConnectionsAndRefusesNewOnes() throws IOException {
    Network network = open(API + ":443");
    Connection connection = network.connect(API, 443);
    Future<Integer> reading = inBackground(() -> connection.input().read());

    try (Socket server = outside.server.accept()) {
      grant.revoke();
      assertThat(server.getInputStream().read()).isEqualTo(-1);
    }

    assertThatThrownBy(reading::get).hasCauseInstanceOf(IOException.class);
    assertRefused(network, API, 443);
    assertThat(outside.dialled).hasSize(1);
  }

  @Test
  void delegationNarrowsTheNetworkAndNeverWidensIt() throws IOException {
    open("*.example.com:443", "localhost:80");
    Network less =
        open(
            grant
                .capability()
                .delegate(Restriction.none().withOnlyNetwork(List.of(API + ":443")))
                .capability());

    less.connect(API, 443).close();
    assertThat(less.resolves("other.example.com")).isFalse();
    assertRefused(less, "localhost", 80);
    for (String wider : List.of("*.com:443", API + ":80", "example.com:443", API, "")) {
      assertThatThrownBy(
              () -> grant.capability().delegate(Restriction.none().withOnlyNetwork(List.of(wider))))
          .isInstanceOf(IllegalArgumentException.class);
    }
  }

  @Test
  void aRungWithoutANetworkRefusesTheGrant() {
    assertThat(
            refusal(
                tool("true").rung("bare").network(API + ":443"),
                new UnconfinedRung("bare", Feature.NETWORK)))
        .contains("bare", "network");
  }

  /** Answers one CONNECT as a proxy would, and returns the request. */
  private Future<String> proxy(String reply) {
    return inBackground(
        () -> {
          try (Socket client = outside.server.accept()) {
            String request =
                new BufferedReader(new InputStreamReader(client.getInputStream(), UTF_8))
                    .lines()
                    .takeWhile(line -> !line.isEmpty())
                    .collect(Collectors.joining("\n"));
            client.getOutputStream().write(reply.getBytes(UTF_8));
            return request;
          }
        });
  }

  @Test
  void theOperatorsProxyCarriesEvenANameThatOnlyItKnows() throws Exception {
    outside.variables.put("HTTPS_PROXY", "http://me:p%40ss@10.0.0.9:3128/");
    Future<String> request = proxy("HTTP/1.1 200 OK\r\n\r\ngreeting");

    assertThat(open("hidden.example.com:22").connect("hidden.example.com", 22).input())
        .hasContent("greeting");

    assertThat(request.get())
        .startsWith("CONNECT hidden.example.com:22 HTTP/1.1")
        .endsWith("Basic bWU6cEBzcw==");
    assertThat(outside.dialled).containsExactly("10.0.0.9:3128");
    assertThat(rung.lastLaunch().environment().toString()).doesNotContain("10.0.0.9");
  }

  @Test
  void aProxyIsNoWayAroundTheRulesAndItsFaultsShowNoPassword() throws Exception {
    outside.variables.put("https_proxy", "me:hunter2@10.0.0.9:3128");
    outside.names.put("inner.example.com", List.of("10.0.0.1"));
    Network network = open("*.example.com:443");
    assertRefused(network, "inner.example.com", 443);
    assertThat(outside.dialled).isEmpty();

    Future<String> unused = proxy("HTTP/1.1 407 Who\r\n\r\n");
    assertRefused(network, API, 443);
    outside.variables.put("https_proxy", "socks5://me:hunter2@10.0.0.9");
    assertRefused(network, API, 443);

    assertThat(String.join("\n", notes()))
        .contains("answered with 407", "https_proxy is not of the form")
        .doesNotContain("hunter2");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          *                  | api.example.com | true
          a.org, example.com | api.example.com | true
          .example.com       | api.example.com | true
          example.com:443    | api.example.com | true
          example.com:80     | api.example.com | false
          ample.com          | api.example.com | false
          203.0.113.0/24     | 203.0.113.7     | true
          203.0.113.8/29     | 203.0.113.7     | false
          a.org              | localhost       | true
          """)
  void noProxyIsHeeded(String list, String name, boolean direct) throws IOException {
    outside.variables.putAll(Map.of("all_proxy", "10.0.0.9:1", "NO_PROXY", list));
    outside.down.addAll(List.of("10.0.0.9", PUBLIC, "127.0.0.1", "0:0:0:0:0:0:0:1"));

    assertRefused(open(name + ":443"), name, 443);

    assertThat(outside.dialled.get(0)).endsWith(direct ? ":443" : "10.0.0.9:1");
  }

  private String problem(Tool.Builder tool, Secret secret) {
    return host.check(List.of(tool.network(API + ":443").secret(secret).build()))
        .get(0)
        .problem()
        .orElseThrow()
        .getMessage();
  }

  @Test
  void aSecretThatCannotBeKeptOrUsedIsRefusedWithoutItsValue() throws IOException {
    Secret variable = Secret.fromEnv("TOKEN", "PATH").withHost(API);
    Secret file = Secret.fromFile("TOKEN", Path.of("token")).withHost(API);
    assertThat(problem(tool("true"), variable)).contains("PATH is not set");
    assertThat(problem(tool("true"), file)).contains("is no file");
    file("token", "hunter2\nhunter3\n");
    assertThat(problem(tool("true"), file)).contains("one line").doesNotContain("hunter");
    file("token", "\uFEFFhunter2\r\n");
    assertThat(problem(tool("true").read(work), file)).contains("Move it out of the grants");
    assertThat(problem(tool("true"), file.withHost("other.example.com")))
        .contains("Add \"other.example.com:443\"");
    assertThat(problem(tool("true").envFromHost("COPY", "PATH"), variable))
        .contains("Remove it from env");
    // This module's tests have no aegis-secrets, so this is as far as a sound secret gets.
    assertThat(problem(tool("true"), file)).contains("dev.aegis:aegis-secrets");
  }
}
