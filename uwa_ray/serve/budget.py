"""The seconds of one core that a request may use."""

import time
from dataclasses import dataclass, field, replace

from uwa_ray.errors import InputError


class Overrun(InputError):
    """The work would take longer than it may."""


class TooLongHere(InputError):
    """The work is allowed, but belongs with the long requests."""


@dataclass(frozen=True)
class Budget:
    """`here` is what this deployment gives a request, and `limit` what any does."""

    here: float
    limit: float
    advice: str = ""
    start: float = field(default_factory=time.thread_time)

    def advising(self, advice: str) -> "Budget":
        return replace(self, advice=advice)

    def require(self, seconds: float) -> None:
        """Raise unless so many more can be spent."""
        total = time.thread_time() - self.start + seconds
        if total > self.limit:
            raise Overrun(
                f"this would take about {total:,.0f} s of one core or more, and the server's "
                f"limit is {self.limit:g} s. {self.advice}".strip()
            )
        if total > self.here:
            raise TooLongHere
