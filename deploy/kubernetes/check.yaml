apiVersion: apps/v1
kind: Deployment
metadata:
  name: sms-check
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: sms-check}
  template:
    metadata:
      labels: {app.kubernetes.io/name: sms-check}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8081"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # the service sms-agent would set SMS_AGENT_PORT
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: check
          image: sms-filter-agent
          args:
            - serve
            - --host=0.0.0.0
            - --allowed-host=sms-check,sms-check.sms-filter,sms-check.sms-filter.svc.cluster.local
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
            - name: SMS_AGENT_TOKEN
              valueFrom: {secretKeyRef: {name: sms-check, key: token}}
          ports:
            - {name: http, containerPort: 8081}
          # It answers nothing until it has read the labels or found Kafka away. After that, no probe needs Kafka.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 3
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 1Gi}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 64Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: sms-check
spec:
  selector: {app.kubernetes.io/name: sms-check}
  ports:
    - {name: http, port: 8081, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: sms-check
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: sms-check}
