"""Recordings: reading them, their spectra, the geometry of an array, and its beams."""
