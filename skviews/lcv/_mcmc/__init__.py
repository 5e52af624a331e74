"""Samples of a density, and whether their chains have mixed."""
