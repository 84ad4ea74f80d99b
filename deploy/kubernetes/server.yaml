# The built-in Control Plane. It needs the Secret cpa-server, with database-url and operator-key.
apiVersion: v1
kind: Service
metadata:
  name: cpa-server
spec:
  selector: { app.kubernetes.io/name: cpa-server }
  ports:
    - { name: http, port: 8787, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: cpa-server
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: cpa-server }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cpa-server
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: cpa-server }
  template:
    metadata:
      labels: { app.kubernetes.io/name: cpa-server }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: server
          image: control-plane-agent
          args: [serve]
          env:
            - { name: CONTROL_PLANE_OPERATOR_KEY_FILE, value: /run/secrets/operator-key }
            # As `kubectl port-forward` gives it. Behind an Ingress, put its address here.
            - { name: CONTROL_PLANE_PUBLIC_URL, value: 'http://localhost:8787' }
            - { name: FORGE_HOST, value: github.com }
          ports:
            - { name: http, containerPort: 8787 }
          resources:
            requests: { cpu: 250m, memory: 256Mi }
            limits: { memory: 1Gi }
          startupProbe:
            httpGet: { path: /health/live, port: http }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { path: /health/live, port: http }
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /health/ready, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          # The Service takes some seconds to stop sending requests to a pod that is ending.
          lifecycle:
            preStop:
              exec:
                command: [sleep, '10']
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /runner }
            - { name: tmp, mountPath: /tmp }
            - { name: secrets, mountPath: /run/secrets, readOnly: true }
            - { name: forge, mountPath: /run/fleet, readOnly: true }
      volumes:
        # It holds only the mirrors from which the console's diffs are read.
        - { name: data, emptyDir: {} }
        - { name: tmp, emptyDir: { sizeLimit: 1Gi } }
        - name: secrets
          secret:
            secretName: cpa-server
            # Naming them keeps a pod from starting without one, and so on a database of its own.
            items:
              - { key: database-url, path: database-url }
              - { key: operator-key, path: operator-key }
        - name: forge
          secret: { secretName: forge-token, optional: true }
