apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: sms-agent
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: sms-agent}
  minReplicaCount: 2 # never none: a one-time code cannot wait for a pod to start
  maxReplicaCount: 6 # the inbound topic's partitions; more agents would be idle
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown: {stabilizationWindowSeconds: 600} # each change costs a rebalance
  triggers: # one for each inbound topic: KEDA takes a list with commas for a single name
    - type: kafka
      metadata:
        bootstrapServersFromEnv: SMS_AGENT_BOOTSTRAP_SERVERS
        consumerGroupFromEnv: SMS_AGENT_GROUP
        topicFromEnv: SMS_AGENT_INBOUND_TOPIC
        lagThreshold: "20000" # for each agent
        offsetResetPolicy: earliest
        sasl: scram_sha512
        tls: enable
      authenticationRef: {name: sms-kafka}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: sms-kafka
spec:
  secretTargetRef:
    - {parameter: username, name: sms-kafka, key: username}
    - {parameter: password, name: sms-kafka, key: password}
    # KEDA does not read SMS_AGENT_SSL_CA_FILE. For a private CA, add it to the secret, and:
    # - {parameter: ca, name: sms-kafka, key: ca}
