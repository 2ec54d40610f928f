#!/bin/bash
# What the scripts of the Kubernetes tests start with. They run in "cluster.sh in", where Aegis gets
# the shipped role and nothing more, and k is kubectl as the administrator.
set -euo pipefail
export ADMIN=$KUBECONFIG KUBECONFIG=$SHARED/least.conf
trap 'jobs -p | xargs -r kill -KILL 2>/dev/null || :' EXIT

k() { kubectl --kubeconfig "$ADMIN" -n aegis-sandboxes "$@"; }
run() { "$AEGIS" run --rung kubernetes --image localhost/busybox:1 "$@"; }
sandboxes() { k get pods -l app.kubernetes.io/name=aegis-sandbox "$@"; }
no_sandboxes() { [[ -z $(sandboxes -o name "$@") ]]; }

eventually() { # COMMAND...
  local deadline=$((SECONDS + 120))
  until "$@" &>/dev/null; do
    ((SECONDS < deadline)) || { echo "waited in vain for: $*" >&2 && exit 99; }
    sleep 0.2
  done
}

kubeconfig() { # TOKEN [SERVER]
  cat <<END
apiVersion: v1
kind: Config
clusters: [{name: test, cluster: {server: "${2-https://10.77.0.1:6443}", certificate-authority: "$SHARED/ca.crt"}}]
users: [{name: test, user: {token: "$1"}}]
contexts: [{name: test, context: {cluster: test, user: test, namespace: aegis-sandboxes}}]
current-context: test
END
}

# Starts a tool that says "started" and then waits. Sets host to Aegis's pid, and pod and node.
start_tool() { # FLAGS...
  "$AEGIS" run --rung kubernetes --image localhost/busybox:1 --time 5m "$@" \
    -- sh -c "echo started; exec sleep $MARK" >tool.out 2>tool.err &
  host=$!
  eventually grep -q started tool.out
  eventually tool_is_alive
  read -r pod node < <(sandboxes -o 'jsonpath={.items[0].metadata.name} {.items[0].spec.nodeName}{"\n"}')
  export pod node
}

# The nodes share this machine's kernel, so their processes show here.
tool_is_alive() { grep -qsaPx "sleep\x00$MARK\x00" /proc/[0-9]*/cmdline; }
tool_is_dead() { ! tool_is_alive; }

# Prints how the host of start_tool ended.
report() {
  local status=0
  wait "$host" || status=$?
  echo "status $status"
  cat tool.out tool.err
}

# Starts "aegis serve" on aegis.yaml. Its answers go to the file replies, and its stderr to notices.
start_gateway() {
  mkfifo input
  exec 3<>input
  "$AEGIS" serve <input >replies 2>notices 3>&- &
  gateway=$!
  send '"id": 0, "method": "initialize", "params": {"protocolVersion": "2025-11-25", "capabilities": {}}'
}
send() { echo '{"jsonrpc": "2.0", '"$1"'}' >&3; }
call() { send '"id": '"$1"', "method": "tools/call", "params": '"$2"; } # ID PARAMETERS
await_reply() { eventually grep -q "\"id\":$1" replies; }

stop_gateway() {
  exec 3>&-
  wait "$gateway"
  cat replies notices
}
