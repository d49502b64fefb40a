"""`python -m uwa_ray` is the `uwa-ray` command."""

from uwa_ray.cli import main

main()
