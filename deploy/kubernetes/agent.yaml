apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: sms-agent
spec:
  # No replica count: it is the autoscaler's.
  serviceName: sms-agent
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: sms-agent}
  template:
    metadata:
      labels: {app.kubernetes.io/name: sms-agent}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9464"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # the service sms-agent would set SMS_AGENT_PORT
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: sms-agent}
      containers:
        - name: agent
          image: sms-filter-agent
          args: [run, --metrics-host, 0.0.0.0, --metrics-port, "9464", --state-dir, /state/agent]
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          envFrom:
            - configMapRef: {name: sms-settings}
          env:
            - name: SMS_AGENT_SASL_USERNAME
              valueFrom: {secretKeyRef: {name: sms-kafka, key: username}}
            - name: SMS_AGENT_SASL_PASSWORD
              valueFrom: {secretKeyRef: {name: sms-kafka, key: password}}
            - name: SMS_AGENT_INSTANCE_ID
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
          ports:
            - {name: metrics, containerPort: 9464}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            failureThreshold: 90
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 3
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 1Gi}
          volumeMounts:
            - {name: state, mountPath: /state}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 64Mi}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: sms-agent
  labels: {app.kubernetes.io/name: sms-agent}
spec:
  clusterIP: None
  publishNotReadyAddresses: true # an agent that is not ready must still be scraped
  selector: {app.kubernetes.io/name: sms-agent}
  ports:
    - {name: metrics, port: 9464, targetPort: metrics}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: sms-agent
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: sms-agent}
