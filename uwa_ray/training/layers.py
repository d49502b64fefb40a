"""What several networks are built of."""

from torch import nn


def perceptron(inputs: int, width: int, outputs: int) -> nn.Sequential:
    """Of two hidden layers."""
    hidden = nn.Linear(inputs, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU()
    return nn.Sequential(*hidden, nn.Linear(width, outputs))
