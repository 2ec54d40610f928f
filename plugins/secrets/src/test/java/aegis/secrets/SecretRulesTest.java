package aegis.secrets;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A secret that is limited to some methods and paths. */
class SecretRulesTest extends SecretFixture {
  @BeforeEach
  void limit() throws IOException {
    secret = secret.withMethod("get").withPath("/repos/acme/*");
    openNetwork();
  }

  private Line send(String start, String header) throws IOException {
    Line line = plain("localhost");
    line.tool().send(start.replace("~", "\r\n") + "\r\nHost: localhost\r\n" + header + "\r\n\r\n");
    return line;
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"/repos/acme/a/b?next=../c", "/repos/acme/a%2Fb", "/repos/acme/main...next"})
  void aRequestWithinTheRulesGetsTheSecret(String path) throws Exception {
    assertThat(send("GET " + path + " HTTP/1.1", bearer()).server().head()).contains(VALUE);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "DELETE /repos/acme/a HTTP/1.1",
        "get /repos/acme/a HTTP/1.1",
        "GET /repos/other/a HTTP/1.1",
        "GET /user?/repos/acme/ HTTP/1.1",
        "GET /repos/acme/../other HTTP/1.1",
        "GET /repos/acme/%2E./other HTTP/1.1",
        "GET /repos/acme/a%2f..%2f..%2fother HTTP/1.1",
        "GET /repos/acme/%252e%252e/other HTTP/1.1",
        "GET /repos/acme/a\\..\\..\\other HTTP/1.1",
        "GET /repos/acme/a?%5Fmethod=DELETE HTTP/1.1",
        "GET /repos/acme/a HTTP/1.1~X-HTTP-Method-Override: DELETE",
        "GET /repos/acme/a HTTP/1.1~Connection: Upgrade~Upgrade: websocket"
      })
  void anyOtherIsRefusedAndAudited(String start) throws Exception {
    assertThat(send(start, bearer()).tool().rest()).startsWith("HTTP/1.1 403").contains("aegis: ");
    assertThat(log()).contains("refusal").doesNotContain("\"request\"");
  }

  @Test
  void aRequestWithoutTheSecretIsNotLimited() throws Exception {
    assertThat(send("DELETE /other HTTP/1.1", "Accept: */*").server().head())
        .startsWith("DELETE /other");
  }
}
