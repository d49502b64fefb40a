# The application of `uwa-ray serve`, for a cluster: serve deploy jobs/serve.yaml
# docs/serve.md says what to prepare. Without a token on the head, the gateway does not start.
proxy_location: HeadOnly
http_options: {host: 0.0.0.0, port: 8000}

applications:
  - name: uwa-ray
    route_prefix: /
    import_path: uwa_ray.serve.application:build
    args:
      token_file: ~/.uwa-ray-token
      replicas: 8  # the most of each deployment
      # Every node must see the folders.
      # stores: s3://BUCKET/runs
      # models: s3://BUCKET/models
      # data: /mnt/ocean
      limits: {solve_seconds: 120}
    # Cores that are reserved and not to be had make the autoscaler add nodes.
    deployments:
      - name: gateway
        ray_actor_options: {num_cpus: 0, resources: {"node:__internal_head__": 0.01}}
      - {name: fields, ray_actor_options: {num_cpus: 2}}
      - {name: distributions, ray_actor_options: {num_cpus: 2}}
      - {name: spectra, ray_actor_options: {num_cpus: 1}}
      - {name: detector, ray_actor_options: {num_cpus: 1}}
      - {name: strength, ray_actor_options: {num_cpus: 0.5}}
      - {name: stores, ray_actor_options: {num_cpus: 1}}
      - {name: long, ray_actor_options: {num_cpus: 2}}
