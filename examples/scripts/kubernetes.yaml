# Workers for luc-fleet. They take tasks from Temporal, and leave the results on a shared volume.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: luc-results
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: { storage: 50Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: luc-workers
spec:
  replicas: 3
  selector:
    matchLabels: { app: luc-worker }
  template:
    metadata:
      labels: { app: luc-worker }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # A service named temporal would set TEMPORAL_ variables.
      shareProcessNamespace: true # The pod's first process then reaps what has lost its parent.
      terminationGracePeriodSeconds: 30 # A worker needs up to 20 to hand its tasks back.
      securityContext: { runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000 }
      containers:
        - name: worker
          image: registry.example.com/luc:latest # yours, with luc, luc-fleet, git, bash and the projects' tools
          command: [luc-fleet, worker, --parallel, "4"]
          env:
            - { name: HOME, value: /home/luc }
            - { name: TEMPORAL_ADDRESS, value: "temporal-frontend:7233" }
            - { name: TEMPORAL_NAMESPACE, value: default }
            - name: ANTHROPIC_API_KEY
              valueFrom:
                secretKeyRef: { name: luc, key: anthropic-api-key }
          resources:
            requests: { cpu: "2", memory: 4Gi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: home, mountPath: /home/luc }
            - { name: results, mountPath: /results }
      volumes:
        - { name: home, emptyDir: {} } # the daemon's sessions, and the clones
        - { name: results, persistentVolumeClaim: { claimName: luc-results } }
