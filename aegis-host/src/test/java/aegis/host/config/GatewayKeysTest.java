package aegis.host.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The config's keys for users, policy, approvals and remote servers. */
class GatewayKeysTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          t: {mcp: a, aprove: true}                            | Did you mean "approve"?
          t: {mcp: a, only: 'read, write'}                     | Give a list of names
          t: {mcp: a, deny: ['^rm']}                           | * stands for any text
          t: {command: a, deny: [b]}                           | tools of a server or a workspace
          t: {command: a, approve: [b]}                        | true or false
          t: {command: a, args: [b]}                           | after the program
          t: {command: a, approve: true, limits: {approval: 5}} | such as 5m
          t: {url: example.com/mcp}                            | https://mcp.example.com/mcp
          t: {url: 'https://me:swordfish@example.com'}         | Move it to headers
          t: {url: 'https://example.com', write: [a]}          | does not go with url
          t: {url: 'https://example.com', headers: {Host: a}}  | set by the gateway
          t: {url: 'http://example.com', headers: {A: {from-env: B}}} | https://
          t: {command: a, secrets: {A: {from-env: B, hosts: c.com, methods: [GTE]}}} | Did you mean "GET"?
          t: {command: a, secrets: {A: {from-env: B, hosts: c.com, methods: []}}} | is empty
          t: {command: a, secrets: {A: {from-env: B, hosts: c.com, paths: [v1]}}} | Start it with /
          """)
  void aMistakeInAToolGetsItsLineAndTheFix(String tool, String fix) {
    assertThatThrownBy(() -> Configs.parse("tools:\n  " + tool))
        .hasMessageContaining(":2: ")
        .hasMessageContaining(fix)
        .hasMessageNotContaining("swordfish");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ann: {token-file: a, tools: [cuont]}            | Did you mean "count"?
          ann: {tokenfile: a, tools: []}                  | Did you mean "token-file"?
          ann: {token: swordfish, tools: []}              | Put it in a file
          ann: {token-file: a}                            | needs token-file and tools
          ann: {token-file: a, tools: [], label: sesion}  | Did you mean "session"?
          a b: {token-file: a, tools: []}                 | cannot be a user's name
          a-session-1: {token-file: a, tools: []}         | another ending
          """)
  void aMistakeInAUserGetsItsLineAndTheFix(String user, String fix) {
    assertThatThrownBy(() -> Configs.parse("tools: {count: {command: wc}}\nusers:\n  " + user))
        .hasMessageContaining(":3: ")
        .hasMessageContaining(fix)
        .hasMessageNotContaining("swordfish");
  }

  @Test
  void denyWinsOverOnlyAndAnEmptyOnlyOffersNothing() {
    Config config =
        Configs.parse(
            "tools: {a: {mcp: a, only: ['read_*'], deny: ['*_media']}, b: {mcp: b, only: []}}");

    assertThat(
            Stream.of("read_text", "read_media", "write")
                .filter(config.tool("a").gateway()::offers))
        .containsExactly("read_text");
    assertThat(config.tool("b").gateway().offers("any")).isFalse();
  }

  @Test
  void aRemoteServerCountsAsANetworkGrantAndTakesNoDefaultOfASandbox() {
    Tool tool =
        Configs.parse(
                "defaults: {rung: gvisor, limits: {memory: 1G, time: 9s}}\n"
                    + "tools: {t: {url: 'https://example.com/mcp'}}")
            .tool("t");

    assertThat(tool.network()).map(Object::toString).containsExactly("example.com:443");
    assertThat(tool.rungs()).containsExactly(GatewaySettings.REMOTE_RUNG);
    assertThat(tool.limits().memory()).isEmpty();
    assertThat(tool.limits().time()).contains(Duration.ofSeconds(9));
  }

  @Property(seed = "11")
  void aPatternMatchesAsItsRegularExpressionDoes(
      @ForAll @Chars({'a', 'b', '*'}) @StringLength(max = 6) String pattern,
      @ForAll @Chars({'a', 'b'}) @StringLength(max = 6) String text) {
    assertThat(Wildcard.matches(pattern, text)).isEqualTo(text.matches(pattern.replace("*", ".*")));
  }
}
