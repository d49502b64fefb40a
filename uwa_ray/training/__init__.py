"""One training loop, model format and search for every network. It knows no paper."""

from uwa_ray.errors import require_extra

require_extra("torch", "learn")
require_extra("safetensors", "learn")
