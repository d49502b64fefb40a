"""What the sea is: environments, seabeds, sound speed, absorption, readers and uncertainty."""
