# A wider network on four GPUs, which the autoscaler adds. It has not been run on any.
model: {preset: field, width: 64, receivers: 4096}
training: {steps: 50000, batch: 32, learning_rate: 0.002, workers: 4, gpus: true}
