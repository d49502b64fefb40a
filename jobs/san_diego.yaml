# A source 25 km off San Diego, heard on 36 bearings. Put a GEBCO tile and a HYCOM snapshot of the
# area beside this file. The seabed and the sizes of the uncertainties are assumed, not surveyed.
frequency: 100
source_depth: 30
transect:
  start: {lat: 32.9, lon: -117.55}
  bearings: [0, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100, 110, 120, 130, 140, 150, 160, 170, 180,
             190, 200, 210, 220, 230, 240, 250, 260, 270, 280, 290, 300, 310, 320, 330, 340, 350]
bathymetry: {file: sandiego_gebco2022.asc}
sound_speed: {file: sandiego_hycom.nc4}
seabed: silt
receivers: {max_range: 50000, range_step: 200, max_depth: 1000, depth_step: 20}
uncertainty:
  sound_speed: {sd: 1.5, correlation_length: 100}
  bathymetry: {sd: 5, correlation_length: 5000}
  seabed: {speed_sd: 25, density_sd: 0.15, attenuation_sd: 0.3}
realizations: 100
