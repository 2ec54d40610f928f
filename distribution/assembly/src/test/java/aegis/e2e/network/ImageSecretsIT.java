package aegis.e2e.network;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.OnEachRung;
import aegis.e2e.fixture.Rungs;
import aegis.e2e.fixture.TestImages;
import org.junit.jupiter.api.Test;

/** A secret works in an image, though that has no certificates of its own. */
@Rungs(
    value = {},
    once = {"process", "container", "gvisor"})
class ImageSecretsIT extends OnEachRung {
  @Test
  void theServerGetsTheSecretAndTheToolDoesNot() throws Exception {
    here.write(
        "ask.py",
        """
        import os, urllib.request as web
        request = web.Request(os.environ["API"], headers={"Authorization": "Bearer " + os.environ["TOKEN"]})
        print(os.environ["TOKEN"], web.urlopen(request).read().decode())
        """);
    try (TokenHttpsServer api = new TokenHttpsServer(here.folder())) {
      configure(
          "tools: {ask: {image: %s, command: [python3, ask.py], read: [ask.py], %s}}"
              .formatted(TestImages.PYTHON.storedIn(here), api.grants()));

      CommandResult result = TokenHttpsServer.trusting(here.aegis("call", "ask")).succeed();

      assertThat(result.stdout())
          .contains(TokenHttpsServer.ECHO)
          .doesNotContain(TokenHttpsServer.TOKEN);
      assertThat(api.accepted).hasValue(1);
    }
  }
}
