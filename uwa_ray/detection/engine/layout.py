"""The dimensions and units of a detection store's variables. Most are by scene alone."""

KIND = "detection"
AXES = {
    "channel": ("scene", "node", "offset"),
    "heard_directions": ("scene", "direction_row", "direction"),
    "heard_frames": ("scene", "frame_row", "bin"),
    "heard_peaks": ("scene", "peak", "peak_row", "around"),
    "node": ("node",),
    "noise": ("quarter", "time"),
    "offset": ("offset",),
    "position": ("hydrophone", "axis"),
    "relief": ("y", "x"),
}
AXES |= {
    f"heard_{name}": ("scene", "peak")
    for name in ("frequency", "energy", "share", "cfar_frequency", "cfar_surprise")
}
_NAMES = {
    "m": "range depth position relief offset",
    "Hz": "node line_frequency heard_frequency heard_cfar_frequency "
    "vessel_shaft_rate vessel_frequencies vessel_wander vessel_corner",
    "dB": "snr_db line_energy_db",
    "degrees": "bearing bearing_bound heard_bearing heard_bearing_sd heard_cfar_bearing",
    "s": "seconds heard_seconds",
}
UNITS = {name: unit for unit, names in _NAMES.items() for name in names.split()}
