"""Large pictures, which are reduced before they are matched."""

import tracemalloc

import numpy as np
import pytest

from skviews import LCVTemplateClassifier
from skviews.datasets import make_chair_meshes, render_views
from skviews.lcv import ViewPair


@pytest.fixture(scope="module")
def views():
    """Two basis views and a target, in a frame that no block size divides."""
    chair, angles = make_chair_meshes(1, random_state=0), [[50, 30], [70, 30], [57, 30]]
    data = render_views(chair, angles, 1000, "software", color="teal")
    data.images, data.masks = data.images[:, 3:, :-2], data.masks[:, 3:, :-2]
    return data


@pytest.mark.parametrize("with_masks", [False, True])
def test_the_match_is_in_the_pictures_own_pixels(views, with_masks):
    masks = views.masks[:2] if with_masks else None
    model = LCVTemplateClassifier()
    model.fit(views.images[:2], ["chair"] * 2, views.viewpoints[:2], masks=masks)
    match, truth = model.match(views.images[2]), views.masks[2] > 0
    assert match.viewpoint[0] == pytest.approx(57, abs=1.5)
    assert match.image.shape == views.images[2].shape
    assert (match.mask & truth).sum() / (match.mask | truth).sum() > 0.9


def test_a_basis_view_comes_back_with_all_its_detail(views):
    noise = np.random.default_rng(0).integers(40, size=views.images[:2].shape)
    grainy = (views.images[:2] + noise * (views.images[:2] < 200)).astype(np.uint8)
    pair = ViewPair(*grainy, masks=views.masks[:2])
    drawn = pair.synthesize([0, 1, 0, 0, 0, 0, 0, 1, 0, 0])
    errors = np.abs(drawn - grainy[0] / 255)[views.masks[0] > 0]
    assert np.quantile(errors, 0.9) < 1 / 255


def test_a_model_keeps_no_view_at_full_size(views):
    model = LCVTemplateClassifier()
    model.fit(views.images[:2], ["chair"] * 2, views.viewpoints[:2])
    model.correlation(views.images[2:])  # Compiling takes memory too.
    model.fit(views.images[:2], ["chair"] * 2, views.viewpoints[:2])
    tracemalloc.start()
    model.correlation(views.images[2:])
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < views.images[0].nbytes
