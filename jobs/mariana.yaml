# A test for the shipped model: GEBCO 2024 relief of the Mariana Trench, which goes beside this file,
# under formula-made water. Munk's profile has a random axis, and is not the water that is there.
kind: tl
scenario:
  frequency: {log_uniform: [50, 200]}
  source_depth: {log_uniform: [10, 1000]}
  bathymetry: {file: mariana_gebco2024.nc}
  sound_speed:
    munk: {axis_depth: {uniform: [700, 1400]}, axis_speed: 1485}
  seabed: {speed: 1600, density: 1.6, attenuation: 0.5}
  receivers: {max_range: 200000, range_step: 200, max_depth: 6000, depth_step: 20}
  uncertainty:
    sound_speed: {sd: 1.5, correlation_length: 200}
    bathymetry: {sd: 12.2, correlation_length: 10000}
    seabed: {speed_sd: 8.9, density_sd: 0.28, attenuation_sd: 0.16}
region: {lat: [9.1, 12.9], lon: [138.1, 141.9], min_depth: 1500}
environments: 4
realizations: 1000
split: {test: 1}
seed: 2
