# The namespace for the sandboxes' pods, and the least role with which a host can use it.
# Keep nothing else in it: whoever may create pods there can read its secrets.
apiVersion: v1
kind: Namespace
metadata:
  name: aegis-sandboxes
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: aegis-host
  namespace: aegis-sandboxes
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, list, watch, delete]
  # An exec over WebSocket is a GET. From Kubernetes 1.35, it needs "create" as well.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [get, create]
---
# A second barrier, where the cluster enforces it. Aegis does not rely on it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: deny-all
  namespace: aegis-sandboxes
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
