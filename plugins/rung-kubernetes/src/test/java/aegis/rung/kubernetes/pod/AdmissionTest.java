package aegis.rung.kubernetes.pod;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.rung.kubernetes.api.ClusterClient;
import aegis.spi.RungException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** A pod that the cluster's webhooks have opened up is refused. */
class AdmissionTest {
  private static JsonNode pod(String fields) {
    return ClusterClient.parse(
        """
        {'spec': {'containers': [{}, {}], 'volumes': [{'emptyDir': {}}], 'runtimeClassName': 'kata',
          'securityContext': {'runAsUser': 7}, %s}}
        """
            .formatted(fields)
            .replace('\'', '"')
            .getBytes(UTF_8));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'hostNetwork': true",
        "'shareProcessNamespace': true",
        "'containers': [{}, {}, {}]",
        "'initContainers': [{}]",
        "'volumes': [{}, {}]",
        "'volumes': [{'hostPath': {}}]",
        "'securityContext': {'runAsUser': 0}",
        "'runtimeClassName': 'runc'"
      })
  void aChangeToItsConfinementIsNamed(String change) throws RungException {
    JsonNode sent = pod("'hostname': 'sandbox'");
    PodManifest.requireUnchanged(sent, pod("'priority': 0"));

    assertThatThrownBy(() -> PodManifest.requireUnchanged(sent, pod(change)))
        .hasMessageContaining(change.split("'", -1)[1]);
  }
}
