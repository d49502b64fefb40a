"""Bearings, in degrees."""

from typing import Any


def turn(start: Any, end: Any) -> Any:
    """The short way from one bearing to another, from -180 up to 180. Clockwise is positive."""
    return (end - start + 180) % 360 - 180
