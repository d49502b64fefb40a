# The default network, as it is shipped. docs/training.md lists the keys.
model: {preset: field}
training: {steps: 8000}
