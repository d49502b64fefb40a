"""Many environments into one store of nominal fields and TL histograms."""
