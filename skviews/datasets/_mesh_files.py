"""Meshes from the files that people export."""

from pathlib import Path

import trimesh

SUFFIXES = (".glb", ".obj", ".off", ".ply", ".stl")


def load_meshes(path: str | Path, up: str = "y") -> dict[str, trimesh.Trimesh]:
    """Read a mesh file, or every mesh file in a folder."""
    path = Path(path)
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    return {
        file.stem: trimesh.load_mesh(file, process=False)
        for file in files
        if file.suffix.lower() in SUFFIXES
    }
