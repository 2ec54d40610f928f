package aegis.e2e.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.ConformIT;
import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.ManualPages;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** The kubernetes rung on a cluster that works, and that enforces no NetworkPolicy. */
class KubernetesIT extends OnCluster {
  /** Each call of the kit is a pod. The whole kit takes {@code -Daegis.cluster.whole}. */
  private static final String PART_OF_THE_KIT =
      """
      --only 'another working' --only 'an image takes' --only 'inner read-only' --only 'hidden path cannot' \
      --only 'grant that is a link' --only 'secret reaches' --only 'touches 512' \
      --only 'revoking kills' --only 'killed host' --only 'files as they are now'\
      """;

  @Test
  void itPassesTheKit() throws IOException {
    boolean whole = Boolean.getBoolean("aegis.cluster.whole");
    if (!whole) {
      Live.recordNotRun("most of the kit on kubernetes; for all of it: -Daegis.cluster.whole");
    }
    ConformIT.assertNoneFailed(
        script(
                "\"$AEGIS\" conform kubernetes --json --image localhost/busybox:1 "
                    + (whole ? "--calls 32" : PART_OF_THE_KIT))
            .run());
    // The kit kills a host, whose pod may end only after the next has started.
    script("eventually no_sandboxes --field-selector status.phase=Running; k delete pods --all")
        .succeed();
    Live.recordRung("kubernetes");
  }

  @Test
  void theReadmesConfigAnswersFromBothNodesForAUserWhoIsNotRoot() throws IOException {
    UserWorkspace own = UserWorkspace.of(User.NOBODY).withOwnState();
    own.write("notes/list", "buy tea\n");
    own.write(
        "aegis.yaml",
        ManualPages.blocks("../README.md", "yaml")
            .get(0)
            .replaceAll("(?m)^ +rung: .*\n", "")
            .replace(
                "    command:",
                "    rung: kubernetes\n    image: localhost/busybox:1\n    command:"));
    here.write(
        "client.py",
        """
        import json, subprocess, sys
        host = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        def send(**message): print(json.dumps(dict(message, jsonrpc="2.0")), file=host.stdin, flush=True)
        send(id=0, method="initialize", params=dict(
            protocolVersion="2025-11-25", capabilities={}, clientInfo=dict(name="test", version="1")))
        host.stdout.readline()
        send(method="notifications/initialized")
        calls = [("count", dict(stdin="one two three")), ("search", dict(pattern="tea"))] * 2
        for id, (name, arguments) in enumerate(calls, 1):
            send(id=id, method="tools/call", params=dict(name=name, arguments=arguments))
        for _ in calls: print(json.loads(host.stdout.readline())["result"]["content"][0]["text"].strip())
        host.stdin.close()
        sys.exit(host.wait())
        """);
    CommandResult result =
        script(
                """
                kubectl --kubeconfig "$ADMIN" -n aegis-sandboxes get pods --watch --no-headers \
                  -o custom-columns=:.spec.containers[1].image,:.spec.nodeName,:.status.phase >seen &
                AEGIS_STATE=$STATE AEGIS_CLASS_CACHE=off python3 client.py \
                  setpriv --reuid 65534 --regid 65534 --clear-groups "$AEGIS" serve --config "$CONFIG"
                """)
            .env("STATE", own.state())
            .env("CONFIG", own.path("aegis.yaml"))
            .succeed();

    assertThat(result.stdout().lines())
        .containsExactlyInAnyOrder("3", "3", "notes/list:1:buy tea", "notes/list:1:buy tea");
    assertThat(here.path("seen"))
        .content()
        .containsPattern("busybox:1 +node-1 +Running")
        .containsPattern("busybox:1 +node-2 +Running");
  }

  @Test
  void aToolReachesItsGrantsAndNeitherTheApiServerNorAnotherPodAndNoPodReachesIt()
      throws IOException {
    here.write("www/page", "granted\n");
    here.write(
        "tool.sh",
        """
        ./dial 10.77.0.1 6443; ./dial "$1" 8080
        wget -qO- http://exact.localhost:8099/page http://a.wild.localhost:8099/page
        nslookup kubernetes.default "$1" >/dev/null 2>&1 || echo no DNS
        httpd -p 8080 -h www && wget -qO- http://127.0.0.1:8080/page
        echo serving; read -r _ || :
        """);
    String seen =
        output(
            """
            gcc -static -o dial "$SCRIPTS/dial.c"
            python3 -m http.server -b 127.0.0.1 -d www 8099 &>/dev/null &
            other() { k -n default exec -i other -- "$@"; }
            k -n default run other --image localhost/busybox:1 -- httpd -f -p 8080 >&2
            k -n default wait --for condition=Ready --timeout 100s pod/other >&2
            address=$(k -n default get pod other -o 'jsonpath={.status.podIP}')
            other sh -c 'cat >/tmp/dial; chmod +x /tmp/dial' <dial
            other /tmp/dial 10.77.0.1 6443; other /tmp/dial "$address" 8080
            mkfifo input; exec 3<>input
            run --read dial --read tool.sh --read www --network exact.localhost:8099 \
              --network '*.wild.localhost:8099' -- sh tool.sh "$address" <input >tool.out 3>&- &
            eventually grep -q serving tool.out
            cat tool.out
            address=$(sandboxes -o 'jsonpath={.items[0].status.podIP}')
            other /tmp/dial "$address" 8080; other /tmp/dial "$address" 8099
            echo >&3; wait $!
            k -n default delete pod other --force &>/dev/null
            """);

    assertThat(seen)
        .isEqualTo(
            "connect fastopen udp done\n".repeat(2)
                + "done\ndone\ngranted\ngranted\nno DNS\ngranted\nserving\n"
                + "udp done\n".repeat(2));
  }

  @Test
  void theOptionsAndLimitsShapeARestrictedPod() throws IOException {
    JsonNode pod =
        script(
                """
                trap 'k taint node node-2 dedicated- >&2' EXIT
                k taint node node-2 dedicated=tools:NoSchedule >&2
                echo '{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: second}, handler: second}' |
                  (echo ---; cat) | k apply -f - >&2
                start_tool --memory 200MiB --cpus 0.5 --option runtime-class=second --option context=test \
                  --option node-selector=kubernetes.io/hostname=node-2 --option pull-secrets=a,b \
                  --option tolerations=dedicated=tools:NoSchedule
                k get pod "$pod" -o json
                kill "$host"; report >&2
                """)
            .succeed()
            .json()
            .path("spec");

    assertThat(pod.path("nodeName").asText()).isEqualTo("node-2");
    assertThat(pod.path("runtimeClassName").asText()).isEqualTo("second");
    assertThat(pod.path("imagePullSecrets").findValuesAsText("name")).containsExactly("a", "b");
    assertThat(pod.at("/containers/1/resources/limits").toString()).contains("500m", "209715200");
    assertThat(pod.path("enableServiceLinks").asBoolean(true)).isFalse();
    assertThat(pod.path("volumes")).allMatch(volume -> volume.has("emptyDir"));
  }

  @Test
  void theProcessLimitCountsOnePodAlone() throws IOException {
    here.write("fork.sh", "for i in $(seq 30); do sleep 60 & echo $i; done");

    assertThat(
            output(
                """
                run --processes 100 --read fork.sh -- sh fork.sh | tail -1 >control &
                run --processes 12 --read fork.sh -- sh fork.sh 2>/dev/null | tail -1 || :
                wait; cat control
                """))
        .isEqualTo("11\n30\n");
  }

  @Test
  void whatWouldLoseItsFilesIsRefused() throws IOException {
    here.mkdir("data");
    here.write(
        "aegis.yaml",
        """
        defaults: {rung: kubernetes, image: "localhost/busybox:1"}
        tools:
          server: {mcp: [cat], write: [data]}
          workspace: {workspace: true}
        """);

    assertThat(output("\"$AEGIS\" check 2>&1 || echo refused"))
        .contains("only if it exits by itself", "cannot keep a workspace's files")
        .endsWith("refused\n");
  }

  @Test
  void filesComeBackWithinTheirBoundAndNoFurther() throws IOException {
    here.write("work/old", "old");
    here.write("work/kept", "kept");
    here.write("work/folder/inner", "inner");

    assertThat(
            output(
                """
                mkdir big; head -c 20000000 /dev/urandom >work/data
                run --option max-transfer=1MiB --write big -- \
                  sh -c 'echo >big/small; truncate -s 1G big/sparse' 2>refusal &
                run --write work --cwd work -- \
                  sh -c 'rm old; cp data copy; mv folder moved; ln -s kept link; chmod 0 moved/inner moved'
                wait $! || echo "status $?"; cat refusal; ls big
                cmp work/data work/copy; ls work; cat work/link work/moved/inner
                """))
        .contains("status 125", "none was changed", "more than 1MiB", "max-transfer")
        .endsWith("\ncopy\ndata\nkept\nlink\nmoved\nkeptinner")
        .doesNotContain("small");
  }
}
