"""Rebuilding what ships in `models/` from the public photo sets: `python -m shipping`."""
