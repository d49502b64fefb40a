# The default network, as it is shipped. docs/models.md lists the keys.
model: {preset: field}
training: {steps: 10000}
