# A search. Any value under `model` or `training` may be left open.
model:
  samples: {choice: [4, 8, 12]}
  width: {choice: [16, 24, 32, 48]}
training:
  steps: 1000
  learning_rate: {log_uniform: [0.0005, 0.005]}
  weight_decay: {log_uniform: [0.01, 1]}
search: {trials: 24}
