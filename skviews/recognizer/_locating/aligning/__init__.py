"""How well a stored view fits a place: sparse points, bent onto the edges there."""
