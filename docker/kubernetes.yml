# Build the cuda target, push it to your registry, and put its name under `image`.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sonokine
spec:
  replicas: 2
  strategy: # stop a pod before starting its successor, so that an update needs no spare GPU
    rollingUpdate: { maxSurge: 0, maxUnavailable: 1 }
  selector:
    matchLabels: { app: sonokine }
  template:
    metadata:
      labels: { app: sonokine }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # they would set SONOKINE_PORT to a URL
      terminationGracePeriodSeconds: 160
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: sonokine
          image: sonokine:cuda
          ports: [{ name: http, containerPort: 8000 }]
          env:
            - name: SONOKINE_API_KEY
              valueFrom:
                secretKeyRef: { name: sonokine, key: api-key }
          resources:
            requests: { cpu: "2", memory: 6Gi }
            limits: { cpu: "2", memory: 6Gi, nvidia.com/gpu: 1 }
          startupProbe:
            httpGet: { path: /health/ready, port: http }
            periodSeconds: 2
            failureThreshold: 90
          readinessProbe:
            httpGet: { path: /health/ready, port: http }
            periodSeconds: 5
          livenessProbe:
            httpGet: { path: /health/live, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
          lifecycle:
            preStop: # go on serving until the Service has stopped sending requests
              exec: { command: [sleep, "5"] }
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts: [{ name: tmp, mountPath: /tmp }]
      volumes:
        - name: tmp
          emptyDir: { medium: Memory, sizeLimit: 600Mi }
---
apiVersion: v1
kind: Service
metadata:
  name: sonokine
spec:
  selector: { app: sonokine }
  ports: [{ name: http, port: 80, targetPort: http }]
