# One PostgreSQL, with no replica. It needs the Secret cpa-database, with password.
apiVersion: v1
kind: Service
metadata:
  name: cpa-database
spec:
  clusterIP: None
  selector: { app.kubernetes.io/name: cpa-database }
  ports:
    - { name: postgres, port: 5432 }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: cpa-database
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: cpa-database }
  ingress:
    - from:
        - podSelector:
            matchLabels: { app.kubernetes.io/name: cpa-server }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: cpa-database
spec:
  serviceName: cpa-database
  selector:
    matchLabels: { app.kubernetes.io/name: cpa-database }
  template:
    metadata:
      labels: { app.kubernetes.io/name: cpa-database }
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: postgres
          image: postgres:17
          env:
            - { name: POSTGRES_USER, value: cpa }
            - { name: PGDATA, value: /var/lib/postgresql/data/17 }
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef: { name: cpa-database, key: password }
          resources:
            requests: { cpu: 500m, memory: 512Mi }
          readinessProbe:
            exec:
              command: [pg_isready, --host=127.0.0.1, --username=cpa]
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /var/lib/postgresql/data }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 20Gi }
