"""The most probable coefficients of one pair for one target."""
