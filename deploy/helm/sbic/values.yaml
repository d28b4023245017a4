kafka:
  # Required. HOST:PORT, several joined by commas, or a list.
  # brokers: my-cluster-kafka-bootstrap:9092

  # The consumer group, and the prefix of every topic.
  name: sbic
  # Of new topics. 0 follows the input topic if it exists, and is otherwise 6. It cannot change.
  partitions: 0
  # The replication factor of new topics. 0 is the cluster's size, up to 3.
  replicas: 0
  tls:
    # Either Secret turns TLS on too. With neither, the image's authorities are trusted.
    enabled: false
    ca: {existingSecret: "", key: ca.crt}
    client: {existingSecret: "", certKey: tls.crt, keyKey: tls.key}
  sasl:
    # PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512. Empty turns SASL off.
    mechanism: ""
    username: ""
    existingSecret: ""
    passwordKey: password
    # Lets PLAIN send the password unencrypted when TLS is off.
    allowPlaintext: false

# Any other option of `sbic serve`, with underscores for hyphens: target, max_votes, model...
options:
  # Keep the quotes: YAML reads a bare no or yes as a Boolean.
  classes: ["no", "yes"]
  # A pod that is back within this time moves no partitions. Until then its own wait for it.
  session_seconds: 60
  log_format: json

# Pods beyond the number of partitions have no work.
replicas: 2
port: 8000

api:
  # Holds the bearer token of the HTTP API. Without one, pods serve only metrics and probes.
  existingSecret: ""
  tokenKey: token

image:
  # No image is published: build deploy/Dockerfile, and push it to your registry.
  repository: sbic
  # Empty is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# From the measurements in docs/deploy.md.
resources:
  requests: {cpu: 500m, memory: 1Gi}
  limits: {memory: 2Gi}

persistence:
  # Without it, every new pod restores its partitions from Kafka.
  enabled: true
  size: 10Gi
  # Empty is the cluster's default.
  storageClass: ""

podDisruptionBudget:
  enabled: true

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

extraEnv: []
podAnnotations: {}
podLabels: {}
serviceAccountName: ""
priorityClassName: ""
nodeSelector: {}
tolerations: []
# Empty prefers a different node for each pod.
affinity: {}
topologySpreadConstraints: []

# For the Prometheus Operator. Give the labels that your Prometheus selects by.
serviceMonitor:
  enabled: false
  interval: 15s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}

# A KafkaTopic for each topic. They outlive the release, since deleting one deletes its data.
strimzi:
  enabled: false
  cluster: my-cluster
  # The one that the Topic Operator watches. Empty is the release's.
  namespace: ""
  replicas: 3

# One pod that runs `sbic label-studio` for one project, beside the instances.
labelStudio:
  enabled: false
  url: ""
  project: 0
  # Holds Label Studio's access token.
  existingSecret: ""
  tokenKey: token
  # Any other option of the command, with underscores for hyphens.
  options: {log_format: json}
  persistence: {size: 1Gi, storageClass: ""}
  resources:
    requests: {cpu: 100m, memory: 512Mi}
    limits: {memory: 1Gi}
