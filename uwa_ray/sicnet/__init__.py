"""The distribution of TL from one solve, or a few: SICNet, and a network that sees the field."""
