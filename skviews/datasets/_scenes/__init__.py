"""Cluttered scenes with their truth, pasted together from views of objects."""
