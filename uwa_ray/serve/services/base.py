"""What every service has."""

from uwa_ray.serve.budget import Budget
from uwa_ray.serve.folders import Folder
from uwa_ray.serve.settings import Settings


class Service:
    """Its public methods take a budget and a request's parts, and give a `Reply`."""

    def __init__(self, settings: Settings, folders: dict[str, Folder]) -> None:
        self.limits, self.folders = settings.limits, folders

    def warm_up(self, budget: Budget) -> None:
        """Do what would make the first request slow."""
