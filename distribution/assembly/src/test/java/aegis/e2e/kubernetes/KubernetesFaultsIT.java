package aegis.e2e.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.LongTest;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** Each failure of a cluster is named with its fix, runs no tool twice, and leaves nothing. */
@LongTest
class KubernetesFaultsIT extends OnCluster {
  private void assertRefused(String script, String... phrases) throws IOException {
    script(script).run().assertComplained(125, phrases);
  }

  /** Asserts that the tool of {@code start_tool} ran once, and that its call failed. */
  private static void assertFailedOnce(String report, String... phrases) {
    assertThat(report)
        .startsWith("status 125\nstarted\naegis: ")
        .containsOnlyOnce("\nstarted\n")
        .contains(phrases);
  }

  @Test
  void aServerThatIsNotThereIsNamed() throws IOException {
    assertRefused(
        "kubeconfig none https://10.77.0.1:1 >conf; KUBECONFIG=conf run -- true",
        "https://10.77.0.1:1 does not answer",
        "kubectl version");
  }

  @Test
  void anUnknownContextNeverStandsForTheCurrentOne() throws IOException {
    assertRefused("run --option context=other -- true", "no context \"other\"");
  }

  @Test
  void anExpiredTokenIsNamed() throws IOException {
    assertRefused(
        """
        encode() { basenc -w0 --base64url | tr -d =; }
        token() { # EXPIRY
          signed=$(echo '{"alg":"RS256"}' | encode).$(encode <<END
        {"iss": "https://10.77.0.1:6443", "aud": ["https://10.77.0.1:6443"], "exp": $1,
         "sub": "system:serviceaccount:aegis-sandboxes:host", "kubernetes.io": {"namespace": "aegis-sandboxes",
         "serviceaccount": {"name": "host", "uid": "$(k get sa host -o 'jsonpath={.metadata.uid}')"}}}
        END
          )
          echo "$signed.$(printf %s "$signed" | openssl dgst -sha256 -sign "$CLUSTER_DIR/run/pki/tokens.key" | encode)"
        }
        export KUBECONFIG=conf
        kubeconfig "$(token $((EPOCHSECONDS + 600)))" >conf; kubectl get pods &>/dev/null
        kubeconfig "$(token $((EPOCHSECONDS - 600)))" >conf; run -- true
        """,
        "may have expired", "Log in");
  }

  @Test
  void aMissingPermissionIsNamed() throws IOException {
    assertRefused(
        "run --option namespace=default -- true", "no permission to delete pods", "sandboxes.yaml");
    assertRefused(
        """
        (k create serviceaccount less
        k create role less --resource pods --verb create,get,list,watch,delete
        k create rolebinding less --role less --serviceaccount aegis-sandboxes:less) >/dev/null
        kubeconfig "$(k create token less)" >conf; KUBECONFIG=conf run -- true
        """,
        "no permission to get and create pods/exec");
  }

  @Test
  void aFullQuotaIsNamed() throws IOException {
    assertRefused(
        """
        trap 'k delete quota full >/dev/null' EXIT
        k create quota full --hard pods=0 >/dev/null
        k wait --for 'jsonpath={.status.used.pods}=0' quota/full >/dev/null
        run -- true
        """,
        "quota of the namespace aegis-sandboxes",
        "Raise the quota");
  }

  /** The registry's address is the node's own loopback, where nothing listens. */
  @Test
  void anImageThatCannotBePulledIsNamed() throws IOException {
    assertRefused(
        "\"$AEGIS\" run --rung kubernetes --image localhost/none:1 -- true",
        "cannot pull the image localhost/none:1",
        "pull-secrets");
    assertRefused(
        "run --option init-image=localhost/none:2 -- true",
        "localhost/none:2",
        "init.tar",
        "init-image");
  }

  @Test
  void aPodThatFitsNoNodeIsNamed() throws IOException {
    assertRefused(
        "run --option node-selector=pool=none --option start-timeout=4s -- true",
        "no node fits",
        "0/2 nodes",
        "node-selector");
  }

  @Test
  void anEvictionIsNamed() throws IOException {
    assertFailedOnce(
        output(
            """
            start_tool
            echo '{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "'"$pod"'"}}' |
              k create --raw "/api/v1/namespaces/aegis-sandboxes/pods/$pod/eviction" -f - >&2
            report
            """),
        "was evicted");
  }

  @Test
  void onALostNodeTheToolEndsByItself() throws IOException {
    assertFailedOnce(
        output(
            """
            start_tool
            mend() { ip link set "$node" up; ip route replace "10.78.${node#node-}.0/24" via "10.77.0.1${node#node-}"; }
            trap mend EXIT
            ip link set "$node" down
            eventually tool_is_dead
            report
            mend; eventually k get --raw "/api/v1/nodes/$node/proxy/healthz"
            k wait --for condition=Ready --timeout 100s "node/$node" >&2
            """),
        "no longer answers",
        "kubectl get nodes");
  }

  private void writeConfig() throws IOException {
    here.write(
        "aegis.yaml",
        """
        defaults: {rung: kubernetes}
        tools:
          wait:
            image: localhost/busybox:1
            command: [sleep, "{time}"]
            parameters: {time: {type: string}}
            limits: {time: 9m}
          quick: {image: "localhost/busybox:1", command: [echo, again], warm: 1}
        """);
  }

  /** The pod would wait five minutes for a heartbeat, so only the host's message can end it. */
  @Test
  void aRevocationKillsTheToolWhileTheApiServerAnswersNoRequest() throws IOException {
    writeConfig();

    assertThat(
            output(
                """
                export AEGIS_STATE=$PWD/state AEGIS_PATIENCE=30
                start_gateway
                call 1 '{"name": "wait", "arguments": {"time": "'"$MARK"'"}}'
                eventually tool_is_alive
                trap '"$CLUSTER" signal etcd CONT' EXIT
                "$CLUSTER" signal etcd STOP
                [[ $(k get --raw /api/v1/namespaces/default --request-timeout 1s 2>&1) != *Active* ]]
                "$AEGIS" revoke wait >&2
                eventually tool_is_dead
                await_reply 1
                "$CLUSTER" signal etcd CONT
                stop_gateway
                """))
        .containsPattern("\"id\":1.*revoked");
  }

  @Test
  void aRestartOfTheApiServerEndsTheToolAndTheSameHostGoesOn() throws IOException {
    writeConfig();
    String transcript =
        output(
            """
            start_gateway
            call 1 '{"name": "wait", "arguments": {"time": "'"$MARK"'"}}'
            eventually tool_is_alive
            "$CLUSTER" signal kube-apiserver KILL
            eventually tool_is_dead
            await_reply 1
            eventually k get --raw /readyz
            call 2 '{"name": "quick"}'
            await_reply 2
            tool_is_dead
            stop_gateway
            """);

    assertThat(transcript)
        .containsPattern("\"id\":1.*\"isError\":true")
        .containsPattern("\"id\":2.*again")
        .contains("API server");
  }

  @Test
  void aToolEndsWhileTheApiServerIsFrozen() throws IOException {
    assertThat(
            output(
                """
                start_tool
                trap '"$CLUSTER" signal kube-apiserver CONT' EXIT
                "$CLUSTER" signal kube-apiserver STOP
                kill "$host"
                eventually tool_is_dead
                "$CLUSTER" signal kube-apiserver CONT
                report
                k delete pods --all >&2
                """))
        .doesNotStartWith("status 0");
  }

  @Test
  void theNextHostDeletesAKilledHostsPodAndNoLivingHostsPod() throws IOException {
    assertThat(
            output(
                """
                start_tool
                kill -KILL "$host"
                eventually tool_is_dead
                ended() { [[ $(k get pod "$pod" -o 'jsonpath={.status.phase}') =~ Succeeded|Failed ]]; }
                eventually ended
                rm tool.out; dead=$pod
                start_tool
                [[ $(sandboxes -o name) == "pod/$pod" && $pod != "$dead" ]]
                run -- echo beside
                tool_is_alive
                kill "$host"; report >&2
                """))
        .isEqualTo("beside\n");
  }
}
