"""The data engine: simulated vessels and backgrounds, heard through the PE by an array."""
