"""Fixtures that tests of several packages share."""

from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from skviews import ViewRecognizer
from skviews.datasets import make_chair_meshes, make_chairs, render_views
from skviews.geometry import make_poses


@pytest.fixture(scope="session")
def real_data():
    """Give a function that finds a real data set, or skips the test without it."""

    def find(name):
        folder = Path(__file__).parents[2] / "shared" / "data" / name
        if not folder.is_dir():
            pytest.skip(f"the real data set {name} is not in ../shared/data")
        return folder

    return find


@pytest.fixture(scope="session")
def chairs():
    """Give 24 equally spaced views of each of four built-in chairs."""
    return make_chairs(4, 24, size=64, renderer="software")


@pytest.fixture(scope="session")
def new_chair_views():
    """Give 10 random views of each of the same chairs."""
    return make_chairs(4, 10, "random", random_state=0, size=64, renderer="software")


@pytest.fixture(scope="session")
def cad():
    """Give three chairs as a CAD program might: 800 mm high, and off their origin."""
    meshes = dict(zip("abc", make_chair_meshes(3).values(), strict=True))
    for mesh in meshes.values():
        mesh.apply_scale(800 / mesh.extents[1])
        mesh.apply_translation([300, -200, 100] - mesh.bounds.mean(axis=0))
    return meshes


@pytest.fixture(scope="session")
def cad_model(cad):
    """Give a model of those meshes. A test that changes it must copy it first."""
    return ViewRecognizer(n_views=200).fit(meshes=cad)


@pytest.fixture(scope="session")
def shots(cad):
    """Give two pictures of each of those meshes, off-centre, with their true poses."""
    turns = Rotation.from_euler("yxz", [[40, 200, 70], [-125, 155, -150]], degrees=True)
    places = np.array([[350, -150, 3000], [-400, 200, 3400]])
    poses = make_poses(turns.as_matrix(), places - turns.apply([300, -200, 100]))
    camera = [[420, 0, 150], [0, 410, 125], [0, 0, 1]]
    options = {"poses": poses, "camera": camera, "color": (0.8, 0.3, 0.2)}
    return render_views(cad, size=(240, 320), renderer="software", **options)
