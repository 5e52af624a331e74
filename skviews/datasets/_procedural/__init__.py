"""Meshes built from a few numbers: chairs and machine parts."""
