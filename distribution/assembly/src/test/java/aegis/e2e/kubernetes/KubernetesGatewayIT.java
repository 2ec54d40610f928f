package aegis.e2e.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.LongTest;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;

/** The shipped manifests run {@code aegis serve} in the cluster. */
@LongTest
class KubernetesGatewayIT extends OnCluster {
  /** The cluster reaches no registry, so the image is packed from this machine's Java. */
  private static final String IMAGE =
      """
      mkdir -p root/opt root/tmp; tar -xOf "$CLUSTER_DIR/programs/busybox.tar" layer.tar | tar -C root -x
      cp -a "$DISTRIBUTION" root/opt/aegis
      mkdir -p root/usr/lib/jvm/java/{bin,lib}
      tar -C "$JAVA_HOME" -ch --exclude src.zip --exclude '*.jsa' bin/java lib conf release | tar -C root/usr/lib/jvm/java -x
      ldd "$JAVA_HOME"/{bin/java,lib/server/libjvm.so,lib/lib{java,net,nio,zip}.so} |
        grep -oP '(?<=\\s)/\\S+' | grep -v /jvm/ | sort -u | xargs cp -L --parents -t root
      cp -rL --parents /usr/lib/locale/C.utf8 root
      tar -C root -cf layer.tar .
      echo '{"architecture": "'"$(dpkg --print-architecture)"'", "os": "linux", "config": {"Env": ["PATH=/bin"]},
        "rootfs": {"type": "layers", "diff_ids": ["sha256:'"$(sha256sum layer.tar | cut -c-64)"'"]}}' >config.json
      echo '[{"Config": "config.json", "RepoTags": ["localhost/aegis:1"], "Layers": ["layer.tar"]}]' >manifest.json
      tar -cf image.tar manifest.json config.json layer.tar
      "$CLUSTER" import image.tar
      rm -r root layer.tar image.tar
      """;

  @Test
  void theGatewayAnswersFromAPodWithItsOwnServiceAccount() throws IOException {
    script(IMAGE).succeed();
    here.write(
        "volume.yaml",
        """
        apiVersion: v1
        kind: PersistentVolume
        metadata: {name: state}
        spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: "%s"}}
        """
            .formatted(Files.setAttribute(here.mkdir("state"), "unix:mode", 0777)));

    // This cluster has no kube-proxy, so the addresses of Services do not answer.
    String reply =
        output(
            """
            exec 3>&1 >&2
            k apply -f volume.yaml
            sed -e "s|localhost/aegis-init:TAG|$(<"$SHARED/init.name")|" \
              -e 's|^\\( *\\)- {name: AEGIS_STATE.*|&\\n\\1- {name: KUBERNETES_SERVICE_HOST, value: 10.77.0.1}\\n\\1- {name: KUBERNETES_SERVICE_PORT, value: "6443"}|' \
              "$DISTRIBUTION/share/kubernetes/gateway.yaml" | kubectl --kubeconfig "$ADMIN" apply -f -
            token=$(openssl rand -hex 24)
            k -n aegis create secret generic aegis-tokens --from-literal "tokens=$token"
            k -n aegis rollout status --timeout 200s deployment/aegis || { k -n aegis describe pods; k -n aegis logs deployment/aegis; exit 1; }
            address=$(k -n aegis get endpointslices -o 'jsonpath={.items[0].endpoints[0].addresses[0]}')
            post() {
              curl -sS --noproxy '*' "http://$address:8080/mcp" -H 'Host: aegis.aegis.svc:8080' -H "Authorization: Bearer $token" \
                -H 'Content-Type: application/json' -H 'Accept: application/json, text/event-stream' "$@"
            }
            session=$(post -i -d '{"jsonrpc": "2.0", "id": 0, "method": "initialize",
              "params": {"protocolVersion": "2025-11-25", "capabilities": {}}}' | grep -i ^mcp-session-id | tr -d '\\r')
            post -H "$session" -d '{"jsonrpc": "2.0", "id": 1, "method": "tools/call",
              "params": {"name": "count", "arguments": {"input": "one two three"}}}' >&3
            k -n aegis logs deployment/aegis >&3
            k -n aegis delete deployment aegis --cascade=foreground
            """);

    assertThat(reply).contains("\"text\":\"3\\n\"");
    assertThat(here.path("state/aegis")).isNotEmptyDirectory();
  }
}
