# 200 km of the South China Sea in July. Put these beside this file: ETOPO1 relief, the World Ocean
# Atlas 2023 monthly and annual means, and the profiles of Argo float 2902696.
frequency: 100
source_depth: 200
transect: {start: {lat: 13.0, lon: 114.6}, bearing: 90}
bathymetry: {file: scs_etopo1.nc}
sound_speed: {file: [scs_woa23.nc, scs_woa23_annual.nc], month: 7}
seabed: {speed: 1600, density: 1.6, attenuation: 0.5}
receivers: {max_range: 200000, range_step: 200, max_depth: 4000, depth_step: 20}
uncertainty:
  sound_speed: {profiles: argo_2902696_prof.nc}
  bathymetry: {sd: 12.2, correlation_length: 10000}
  seabed: {speed_sd: 8.9, density_sd: 0.28, attenuation_sd: 0.16}
realizations: 1000
