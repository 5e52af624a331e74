"""Where in a scene a stored view may lie: a coarse scan of every place and size."""
