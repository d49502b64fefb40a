"""One training loop, model format and search for every network. It knows no paper."""
