"""Fetch, convert and run the pretrained networks."""
