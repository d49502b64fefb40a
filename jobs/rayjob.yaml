# For KubeRay 1.6 or later: a cluster that lives for one campaign. See docs/cluster.md.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: uwa-ray-campaign
spec:
  entrypoint: python -m uwa_ray dataset jobs/munk_campaign.yaml -o s3://BUCKET/munk.zarr
  backoffLimit: 2  # a new try resumes the store
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    rayVersion: 2.61.0
    authOptions: {mode: token}
    enableInTreeAutoscaling: true
    autoscalerOptions: {version: v2, idleTimeoutSeconds: 120}
    headGroupSpec:
      rayStartParams: {num-cpus: "0", disable-usage-stats: "true"}
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: head
              image: &image uwa-ray:latest
              envFrom: &keys
                - secretRef: {name: uwa-ray-s3}
              resources:
                limits: {cpu: "2", memory: 8Gi}
    workerGroupSpecs:
      - groupName: cpu
        replicas: 0
        minReplicas: 0
        maxReplicas: 32
        rayStartParams: {}
        template:
          spec:
            restartPolicy: Never
            containers:
              - name: worker
                image: *image
                envFrom: *keys
                resources:
                  limits: {cpu: "16", memory: 24Gi}
