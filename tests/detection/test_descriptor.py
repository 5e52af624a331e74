import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from skviews.datasets import make_part_meshes
from skviews.detection.descriptor import describe, project
from skviews.detection.index import BLOCK, ROLLS, TemplateIndex, quantize
from skviews.detection.templates import Sampling, render_view
from skviews.pose.meshes import MeshModel

LEFT, RIGHT = map(MeshModel.from_mesh, list(make_part_meshes(4).values())[2:])


def descriptor(model, rotation):
    return project(describe(render_view(model.shape, rotation.as_matrix())[0])[0])


@pytest.mark.parametrize("seed", range(4))
def test_a_roll_is_found_and_a_mirror_image_is_not(seed):
    view, step = Rotation.random(random_state=seed), 7 + 10 * seed
    mirrored = np.diag([-1, 1, 1]) @ view.as_matrix() @ np.diag([-1, 1, 1])
    templates = [
        descriptor(LEFT, view),
        descriptor(RIGHT, Rotation.from_matrix(mirrored)),
    ]
    query = descriptor(LEFT, Rotation.from_euler("z", ROLLS[step]) * view)
    own, other = TemplateIndex([quantize(np.array(templates))]).similarities(
        query, [0, 1]
    )
    assert own.argmax() == step
    assert own.max() > 0.95 > other.max() + 0.05


def test_the_index_gives_the_cosines_of_a_plain_loop():
    random = np.random.default_rng(0)
    terms = random.normal(size=(BLOCK + 6, 16, 8)).view(complex).astype(np.complex64)
    terms /= np.linalg.norm(terms, axis=(1, 2), keepdims=True)
    query, templates = terms[0], terms[1:]
    index = TemplateIndex([quantize(templates[:3]), quantize(templates[3:])])
    truth = [
        [
            np.vdot(query, t * np.exp(-1j * roll * np.arange(16))[:, None]).real
            for roll in ROLLS
        ]
        for t in templates
    ]
    assert_allclose(index.similarities(query, np.arange(len(truth))), truth, atol=0.01)
    assert_allclose(index.best_similarities(query), np.max(truth, axis=1), atol=0.01)


def test_symmetries_spare_views_and_leave_no_gap():
    symmetries, sampling = (
        MeshModel.from_mesh(trimesh.creation.box()).symmetries,
        Sampling(),
    )
    directions = sampling.rotations(symmetries)[:, 2]
    assert len(directions) < sampling.n_views / 12
    anywhere = Rotation.random(500, random_state=0).as_matrix()[:, 2]
    nearest = (directions @ symmetries.rotations @ anywhere.T).max(axis=(0, 1))
    assert np.arccos(nearest.min()) < sampling.spacing
