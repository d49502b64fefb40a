# A small formula-made campaign, which needs no files: Munk's sound channel over random slopes.
kind: tl
scenario:
  frequency: {log_uniform: [50, 150]}
  source_depth: {uniform: [50, 800]}
  bathymetry:
    range: [0, 20000, 40000]
    depth: [{uniform: [2500, 4000]}, {uniform: [2500, 4000]}, {uniform: [2500, 4000]}]
  sound_speed:
    munk: {axis_depth: {uniform: [800, 1400]}, axis_speed: 1490}
  seabed: {choice: [silt, sand]}
  receivers: {max_range: 40000, range_step: 200, max_depth: 4000, depth_step: 40}
  uncertainty:
    sound_speed: {sd: 2, correlation_length: 100}
    bathymetry: {sd: 12.2, correlation_length: 10000}
    seabed: {speed_sd: 8.9, density_sd: 0.28, attenuation_sd: 0.16}
environments: 12
realizations: 100
split: {train: 4, validation: 1, test: 1}
