# The detection benchmark, and the shipped encoder's data. All of it is simulated.
kind: detection
backgrounds: [white, mixed, varied]
