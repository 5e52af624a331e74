"""`fit` names the pictures whose cut-out is odd. Any other warning fails a test."""

import numpy as np
import pytest
from PIL import Image

from skviews import ViewRecognizer
from skviews.datasets import load_images, make_chairs
from skviews.recognizer._training import check_training
from skviews.recognizer._views import StoredViews


def crop(X, y, masks=None, stored=None):
    options = {"optional": False, "reset": True}
    given = check_training(ViewRecognizer(), X, y, None, masks, **options)
    return given.cropped(stored or StoredViews.empty(), background="auto")


@pytest.fixture(scope="module")
def chairs():
    return make_chairs(3, 12, hemisphere="full", size=96, renderer="software")


def test_a_crop_that_kept_its_background_is_named(chairs):
    masks = [None] * 36
    masks[14] = np.ones((96, 96))
    with pytest.warns(UserWarning, match=r"others: X\[14\] \([^,]*\)\. Check"):
        crop(chairs.images, chairs.target, masks)


def test_a_file_of_another_object_is_named_when_it_is_added_alone(chairs, tmp_path):
    red, blue = (
        np.where(chairs.images[:4, ..., None] < 250, color, 255).astype(np.uint8)
        for color in ((200, 30, 30), (30, 30, 200))
    )
    stored = crop(red[:3], ["mug"] * 3)
    crop(red[3:], ["mug"], stored=stored)
    Image.fromarray(blue[3]).save(tmp_path / "stray.png")
    with pytest.warns(UserWarning, match=r"stray\.png \(mug\)"):
        crop([tmp_path / "stray.png"], ["mug"], stored=stored)


def test_chairs_from_all_round_are_not_named(chairs):
    assert len(crop(chairs.images, chairs.target).labels) == 36


def test_products_are_not_named(real_data):
    photos = load_images(real_data("products"))
    assert len(crop(photos.images, photos.target).labels) == 100
