# See docs/deployment.md. The secrets sms-kafka, sms-check and sms-console are yours to create.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

namespace: sms-filter

resources:
  - agent.yaml
  - check.yaml
  - console.yaml
  - autoscaling.yaml # needs KEDA

images:
  - name: sms-filter-agent
    newName: registry.example.com/sms-filter-agent
    newTag: 0.1.0

# The agents, the check, the console and the autoscaler all read these. A change rolls the pods.
configMapGenerator:
  - name: sms-settings
    literals:
      - SMS_AGENT_BOOTSTRAP_SERVERS=kafka.example.com:9093
      - SMS_AGENT_SECURITY_PROTOCOL=SASL_SSL
      - SMS_AGENT_SASL_MECHANISM=SCRAM-SHA-512
      - SMS_AGENT_INBOUND_TOPIC=sms.inbound
      - SMS_AGENT_GROUP=sms-agent
      - SMS_AGENT_LOG_FORMAT=json
