package aegis.e2e.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.ConformIT;
import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.ManualPages;
import aegis.e2e.fixture.RunningCommand;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The kubernetes rung on a cluster that works, and that enforces no NetworkPolicy. */
class KubernetesIT extends OnCluster {
  /** Each call of the kit waits for a pod, so several hosts share the checks, and one namespace. */
  private static final int KIT_HOSTS = 4;

  private static final List<String> PART_OF_THE_KIT =
      List.of(
          "staging: ",
          "volumes: ",
          "network: ",
          "endpoints: ",
          "hidden path cannot",
          "inner read-only",
          "touches 512",
          "revoking kills",
          "killed host",
          "files as they are now");

  /** Returns texts for {@code --only}. */
  private List<String> checksToRun() throws IOException {
    if (!Boolean.getBoolean("aegis.cluster.whole")) {
      Live.recordNotRun("most of the kit on kubernetes; for all of it: -Daegis.cluster.whole");
      return PART_OF_THE_KIT;
    }
    String groups =
        here.aegis("conform", "process", "--only", "no such group")
            .run()
            .stderr()
            .replaceFirst("(?s).*The groups are: ", "");
    return Stream.of(groups.strip().split(", ", -1)).map(group -> group + ": ").toList();
  }

  @Test
  void itPassesTheKit() throws IOException {
    List<String> checks = checksToRun();
    List<RunningCommand> hosts = new ArrayList<>();
    try {
      for (int host = 0; host < KIT_HOSTS; host++) {
        StringBuilder command =
            new StringBuilder("\"$AEGIS\" conform kubernetes --json --calls 16")
                .append(" --image localhost/busybox:1");
        for (int next = host; next < checks.size(); next += KIT_HOSTS) {
          command.append(" --only '").append(checks.get(next)).append("'");
        }
        hosts.add(script(command.toString()).env("AEGIS_PATIENCE", 3).start());
      }
      for (RunningCommand host : hosts) {
        ConformIT.assertNoneFailed(host.await());
      }
    } finally {
      hosts.forEach(RunningCommand::close);
    }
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
        calls = [("count", dict(input="one two three")), ("search", dict(pattern="tea"))] * 2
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

  /** The shell and this cluster's two pause processes count too. */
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
        .isEqualTo("9\n30\n");
  }

  @Test
  void aWorkspaceIsAPodWhoseFilesOutlastIt() throws IOException {
    here.write("site/page", "hello\n");
    here.write("site/secret", "hidden\n");
    here.write("site/inner/fixed", "fixed\n");
    here.mkdir("out");
    here.write(
        "steps.sh",
        """
        export AEGIS_STATE=$PWD/state
        trap '"$AEGIS" daemon stop >&2' EXIT
        workspace() { "$AEGIS" workspace "$1" task "${@:2}"; }
        step() { workspace exec -- sh -c "$1"; }
        port=$(workspace create --rung kubernetes --image localhost/busybox:1 --option max-transfer=4MiB \\
          --stage site --hide site/secret --read site/inner/fixed --write out --publish 0:8080 2>&1 |
          grep -oP '127.0.0.1:\\K\\d+')
        step 'echo goodbye >site/page; echo home >~/note; echo first >out/file; httpd -p 8080 -h site
          cat site/secret 2>/dev/null || echo no secret; echo x 2>/dev/null >site/inner/fixed || echo no write'
        cat site/page out/file
        curl -sS --noproxy '*' "http://127.0.0.1:$port/page"

        echo mine >out/file
        step 'echo second >out/file; echo other >out/other' 2>&1 | grep -o 'out/file was not saved'
        cat out/file out/other
        workspace snapshot edited
        step 'rm site/page ~/note; head -c 5000000 /dev/zero >/tmp/big' 2>&1 | grep -o 'could not be saved' || :

        step 'cat ~/note; ls /tmp | grep big; rm site/page'
        k delete pods --all --force &>/dev/null
        eventually eval '"$AEGIS" workspace list | grep -q stopped'
        step "ls site; (until [ -e /tmp/go ]; do sleep 0.1; done; sleep 1; echo late >~/late; exec sleep $MARK) &
          touch /tmp/go"
        eventually tool_is_alive
        workspace stop
        tool_is_dead
        cat state/private-*/workspace-task/files/home/late
        workspace restore edited
        workspace apply
        cat site/page site/secret
        workspace remove
        eventually no_sandboxes
        """);

    assertThat(output(". steps.sh").lines())
        .containsExactly(
            "no secret",
            "no write",
            "hello",
            "first",
            "goodbye",
            "out/file was not saved",
            "mine",
            "other",
            "could not be saved",
            "home",
            "inner",
            "secret",
            "late",
            "modified  site/page",
            "goodbye",
            "hidden");
  }

  /** The second tool has no image, and so runs in the init's own, which has no shell. */
  @Test
  void aServersWritesAreSavedBeforeItsAnswerAndAWarmPodServesOnce() throws IOException {
    here.mkdir("data");
    here.write(
        "server.sh",
        """
        while read -r line; do
          id=$(echo "$line" | sed -n 's/.*"id":\\("[^"]*"\\|[0-9]*\\).*/\\1/p')
          case $line in
          *'"initialize"'*) body='"result": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}},
            "serverInfo": {"name": "notes", "version": "1"}}' ;;
          *tools/list*) body='"result": {"tools": [{"name": "add", "inputSchema": {"type": "object"}}]}' ;;
          *tools/call*) echo note >>data/notes; body='"result": {"content": []}' ;;
          *) body='"error": {"code": -32601, "message": "unknown"}' ;;
          esac
          [ -z "$id" ] || echo '{"jsonrpc": "2.0", "id": '$id, $body}
        done
        """);
    here.write(
        "aegis.yaml",
        """
        defaults: {rung: kubernetes}
        tools:
          notes: {mcp: [sh, server.sh], image: "localhost/busybox:1", read: [server.sh], write: [data]}
          user: {command: [./busybox, id, -u], warm: 1}
        """);

    List<String> lines =
        output(
                """
                tar -xOf "$CLUSTER_DIR/programs/busybox.tar" layer.tar | tar -x --strip-components 1 bin/busybox
                start_gateway
                for id in 1 2; do call $id '{"name": "notes__add"}'; await_reply $id; wc -l <data/notes; done
                for id in 3 4; do call $id '{"name": "user"}'; await_reply $id; done
                stop_gateway >&2
                grep -oP '"text":"\\K\\d{10}' replies
                """)
            .lines()
            .toList();

    assertThat(lines).startsWith("1", "2").hasSize(4).doesNotHaveDuplicates();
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
