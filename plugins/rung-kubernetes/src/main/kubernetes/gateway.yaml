# Runs "aegis serve" in the cluster. Apply sandboxes.yaml first, and put your registry's names in
# place of the three images that start with localhost/. The pod waits for the secret aegis-tokens.
apiVersion: v1
kind: Namespace
metadata:
  name: aegis
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: aegis
  namespace: aegis
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: aegis-gateway
  namespace: aegis-sandboxes
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: aegis-host}
subjects:
  - {kind: ServiceAccount, name: aegis, namespace: aegis}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: aegis
  namespace: aegis
data:
  aegis.yaml: |
    rungs:
      kubernetes:
        namespace: aegis-sandboxes
        init-image: localhost/aegis-init:TAG
    tools:
      count:
        description: Count the words of a text
        rung: kubernetes
        image: localhost/busybox:1
        command: [wc, -w]
        warm: 2
---
# The audit log and the pins.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: aegis-state
  namespace: aegis
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: aegis
  namespace: aegis
spec:
  # Sessions and labels live in one host's memory.
  replicas: 1
  strategy: {type: Recreate}
  selector: {matchLabels: {app.kubernetes.io/name: aegis}}
  template:
    metadata: {labels: {app.kubernetes.io/name: aegis}}
    spec:
      serviceAccountName: aegis
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        # Otherwise each restart would open the private state folder to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: aegis
          image: localhost/aegis:1
          command: [/opt/aegis/bin/aegis, serve]
          args:
            - --config=/config/aegis.yaml
            - --http=0.0.0.0:8080
            - --token-file=/tokens/tokens
            - --allow-host=aegis.aegis.svc
          env:
            - {name: AEGIS_STATE, value: /state/aegis}
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {port: http, path: /health, httpHeaders: [{name: Host, value: aegis.aegis.svc}]}
            periodSeconds: 2
          resources:
            requests: {cpu: 100m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /config, readOnly: true}
            - {name: tokens, mountPath: /tokens, readOnly: true}
            - {name: state, mountPath: /state}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: aegis}}
        - {name: tokens, secret: {secretName: aegis-tokens}}
        - {name: state, persistentVolumeClaim: {claimName: aegis-state}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: aegis
  namespace: aegis
spec:
  selector: {app.kubernetes.io/name: aegis}
  ports:
    - {name: http, port: 8080}
