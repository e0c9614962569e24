apiVersion: apps/v1
kind: Deployment
metadata:
  name: sms-console
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: sms-console}
  template:
    metadata:
      labels: {app.kubernetes.io/name: sms-console}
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
        - name: console
          image: sms-filter-agent
          args: [console, --host, 0.0.0.0]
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
              valueFrom: {secretKeyRef: {name: sms-console, key: token}}
          ports:
            - {name: http, containerPort: 8080}
          # /healthz does not depend on the broker: the page has to stay up to say that it is down.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 3
          resources:
            requests: {cpu: 100m, memory: 512Mi}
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
  name: sms-console
spec:
  selector: {app.kubernetes.io/name: sms-console}
  ports:
    - {name: http, port: 8080, targetPort: http}
