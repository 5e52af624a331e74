import io

import numpy as np
import pytest
from PIL import Image

from skviews.datasets import load_meshes
from skviews.datasets._rendering.materials import own_colours
from skviews.datasets._rendering.surface import Surface


@pytest.fixture
def load(tmp_path):
    """Give a function that writes a file and loads it."""

    def load(name, content):
        data = content.encode() if isinstance(content, str) else content
        (tmp_path / name).write_bytes(data)
        (mesh,) = load_meshes(tmp_path / name).values()
        return mesh

    return load


@pytest.fixture
def colours():
    """Give a function for the colours of a flat mesh at even steps along x."""

    def colours(mesh, steps=2):
        surface, rgb = own_colours(mesh, Surface.from_mesh(mesh), 0.05)
        x = surface.vertices[surface.faces, 0]
        along = (x.mean(axis=1) - x.min()) / np.ptp(x)
        nearest = [abs(along - (i + 0.5) / steps).argmin() for i in range(steps)]
        return np.rint(255 * rgb[nearest]).astype(int).tolist()

    return colours


@pytest.fixture
def red_and_blue():
    """Give a PNG that is red on the left and blue on the right."""
    file = io.BytesIO()
    Image.fromarray(np.uint8([[[255, 0, 0], [0, 0, 255]]])).save(file, "PNG")
    return file.getvalue()
