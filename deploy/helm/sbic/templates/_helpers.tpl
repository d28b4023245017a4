{{/* A StatefulSet's name must leave room in a label for its revision's hash. */}}
{{- define "sbic.fullname" -}}
{{- $name := ternary .Release.Name (printf "%s-sbic" .Release.Name) (contains "sbic" .Release.Name) -}}
{{- $name | replace "." "-" | trunc 52 | trimSuffix "-" -}}
{{- end }}

{{- define "sbic.selector" -}}
app.kubernetes.io/name: sbic
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "sbic.labels" -}}
{{ include "sbic.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version }}
{{- end }}

{{/* Takes the root, and then any more labels. */}}
{{- define "sbic.metadata" -}}
{{- $root := first . -}}
name: {{ include "sbic.fullname" $root }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "sbic.labels" $root | nindent 2 }}
  {{- range rest . }}{{ with . }}{{ toYaml . | nindent 2 }}{{ end }}{{ end }}
{{- end }}

{{/* The connector's pod must match no selector of the instances. */}}
{{- define "sbic.connectorSelector" -}}
app.kubernetes.io/name: sbic-label-studio
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "sbic.config" -}}
{{- $own := dict "port" .Values.port "partitions" (.Values.kafka.partitions | default nil) "replicas" (.Values.kafka.replicas | default nil) -}}
{{- include "sbic.toml" (list .Values.kafka $own .Values.options) -}}
{{- end }}

{{- define "sbic.connectorConfig" -}}
{{- include "sbic.toml" (list .Values.kafka dict .Values.labelStudio.options) -}}
{{- end }}

{{/*
Takes the values for Kafka, a command's options from the chart, and those from the user.
Helm's toToml would write the integer 15 as 15.0.
*/}}
{{- define "sbic.toml" -}}
{{- $kafka := index . 0 -}}
{{- $brokers := required "kafka.brokers has no default. Add --set kafka.brokers=HOST:PORT." $kafka.brokers -}}
{{- $own := dict "brokers" $brokers "name" $kafka.name "tls" $kafka.tls.enabled -}}
{{- if $kafka.tls.ca.existingSecret }}{{ $_ := set $own "tls_ca" "/etc/sbic/ca.crt" }}{{ end -}}
{{- if $kafka.tls.client.existingSecret -}}
  {{- $_ := merge $own (dict "tls_cert" "/etc/sbic/tls.crt" "tls_key" "/etc/sbic/tls.key") -}}
{{- end -}}
{{- with $kafka.sasl.mechanism -}}
  {{- $_ := merge $own (dict "sasl_mechanism" . "sasl_username" $kafka.sasl.username "sasl_password_file" "/etc/sbic/password") -}}
  {{- if $kafka.sasl.allowPlaintext -}}
    {{- $_ := set $own "sasl_allow_plaintext" true -}}
  {{- else if and (eq . "PLAIN") (not (or $own.tls $own.tls_ca $own.tls_cert)) -}}
    {{- fail "SASL PLAIN without TLS would send the password unencrypted. Set kafka.tls.enabled=true, or on a trusted network kafka.sasl.allowPlaintext=true." -}}
  {{- end -}}
{{- end -}}
{{- range $name, $value := merge $own (index . 1) (index . 2) }}
{{- if not (kindIs "invalid" $value) }}
{{ $name }} = {{ toJson $value }}
{{- end }}
{{- end }}
{{- end }}
