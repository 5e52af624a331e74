import pytest
import trimesh

from skviews.datasets import render_views


@pytest.fixture(scope="session")
def opengl():
    """Skip the test where pyrender cannot start."""
    try:
        render_views(trimesh.creation.box(), [0], size=8, renderer="pyrender")
    except RuntimeError as error:
        pytest.skip(str(error))
