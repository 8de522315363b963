"""Statistics over results. Only `contrasts` and `trends` need numpy and scipy."""
