"""Depth, normals and visible faces of a mesh, through a camera."""
