package aegis.mcp.transport;

import static aegis.mcp.JsonSamples.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.mcp.wire.RpcMessage;
import com.sun.net.httpserver.Headers;
import java.util.Base64;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HeadersTest {
  private final HttpAccessPolicy accessPolicy =
      new HttpAccessPolicy(true, List.of("mcp.example.com"), List.of("https://App.example.com/"));

  private static Headers headers(String... pairs) {
    Headers headers = new Headers();
    for (int i = 0; i < pairs.length; i += 2) {
      if (!pairs[i + 1].isEmpty()) {
        headers.add(pairs[i], pairs[i + 1]);
      }
    }
    return headers;
  }

  @ParameterizedTest
  @CsvSource({
    "localhost:80, '', true",
    "[::1]:80, http://localhost:6274, true",
    "MCP.example.com, https://app.example.com, true",
    "'', '', false",
    "evil.example, '', false",
    "127.0.0.1.evil.example, '', false",
    "localhost@evil.example, '', false",
    "192.0.2.1, '', false",
    "localhost, null, false",
    "localhost, http://localhost.evil.example, false",
    "localhost, http://app.example.com, false"
  })
  void onlyKnownHostsAndOriginsPass(String host, String origin, boolean passes) {
    int status = 200;
    try {
      accessPolicy.checkAddress(headers("Host", host, "Origin", origin));
    } catch (HttpRejection e) {
      status = e.status;
    }
    assertThat(status).isEqualTo(passes ? 200 : 403);
  }

  @Test
  void onlyAWellFormedBearerTokenCounts() {
    assertThat(HttpAccessPolicy.token(headers("Authorization", "Bearer one"))).isEqualTo("one");
    assertThat(HttpAccessPolicy.token(headers("Authorization", "bearer  two"))).isEqualTo("two");
    for (String wrong : List.of("", "Bearer", "Bearer one two", "Basic one", "one")) {
      assertThat(HttpAccessPolicy.token(headers("Authorization", wrong))).isEmpty();
    }
  }

  @Property(seed = "7")
  void anEncodedValueIsItsText(@ForAll @Chars({'a', 'é', '=', '?', '\n', '世'}) String text) {
    String encoded = Base64.getEncoder().encodeToString(text.getBytes(UTF_8));

    assertThat(MirroredHeaders.decoded("=?base64?" + encoded + "?=")).contains(text);
  }

  @ParameterizedTest
  @CsvSource({"=?base64?YQ?=", "=?base64?*!*!?=", "é"})
  void aMalformedValueIsNoText(String value) {
    assertThat(MirroredHeaders.decoded(value)).isEmpty();
  }

  @Test
  void aHeaderMustNameTheToolThatTheBodyDoes() {
    RpcMessage call =
        RpcMessage.of(
            json(
                """
                {'jsonrpc':'2.0','id':1,'method':'tools/call','params':{'name':'deploy','_meta':{
                 'io.modelcontextprotocol/protocolVersion':'2026-07-28',
                 'io.modelcontextprotocol/clientCapabilities':{}}}}
                """));
    Headers headers =
        headers(
            "MCP-Protocol-Version", "2026-07-28", "Mcp-Method", "tools/call", "Mcp-Name", "deploy");
    MirroredHeaders.check(headers, call, tool -> json("{}"));

    headers.set("Mcp-Name", "count");

    assertThatThrownBy(() -> MirroredHeaders.check(headers, call, tool -> json("{}")))
        .hasMessage("The header \"Mcp-Name\" does not match the body");
  }
}
