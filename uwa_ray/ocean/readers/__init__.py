"""From the files that users download to bathymetry and water."""
