"""Passive detection: from an array's recording to a calibrated report, with its evidence."""
