import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline

from skviews import ViewDescriptor
from skviews._image.crop_stacks import crop_all
from skviews.features import _histograms, _pooling, _responses


@pytest.fixture(scope="module")
def crops(chairs):
    tinted = chairs.images[::20, ..., None] * np.array([1, 0.6, 0.3]) / 255
    return crop_all(tinted, background="auto")[:2]


def test_steering_is_rolling_the_pixels(crops):
    """Half a turn keeps the chessboard of samples, so the two must agree exactly."""
    turned = [np.rot90(each, 2, axes=(1, 2)) for each in crops]
    assert_allclose(
        _pooling.describe(*crops, [180], True),
        _pooling.describe(*turned, [0], True),
        atol=2e-3,
    )


def test_rolls_count_counter_clockwise(crops):
    turned = _pooling.describe(*(np.rot90(c, axes=(1, 2)) for c in crops), [0], True)
    gaps = np.abs(_pooling.describe(*crops, [90, -90], True) - turned).mean(axis=2)
    assert (gaps[:, 0] < 0.2 * gaps[:, 1]).all()


@pytest.mark.parametrize("flip", range(8))
def test_flipping_the_columns_is_flipping_the_pixels(crops, flip):
    flipped = [np.rot90(each, flip % 4, axes=(1, 2)) for each in crops]
    flipped = [each[:, :, :: -1 if flip > 3 else 1] for each in flipped]
    truth = _pooling.describe(*flipped, [0], True)
    found = _pooling.describe(*crops, [0], True)[:, 0, _pooling.flipped_columns()]
    gaps = np.abs(found - truth)[..., _pooling.POOLED : _pooling.PALETTE].mean((0, 2))
    assert gaps[flip] < 0.2 * np.delete(gaps, flip).min()


def test_angles_match_arctan2():
    x, y = np.random.default_rng(0).normal(size=(2, 1000)).astype(np.float32)
    lengths, turns = _histograms._polar(x, y, 0.0)
    assert_allclose(lengths * np.exp(2j * np.pi * turns), x + 1j * y, rtol=0.005)


def test_the_outline_of_a_disc_is_its_circumference_in_every_direction():
    y, x = np.mgrid[:96, :96] - 47.5
    mask = np.uint8(255 * np.clip(30.5 - np.hypot(x, y), 0, 1))
    measures = _responses.measure(mask[..., None] // 2, mask)
    counts = _histograms.cell_histograms(measures, 96, 0.0, False).sum(axis=(0, 1))
    first, n_bins = _histograms.OUTLINE
    assert_allclose(counts[first : first + n_bins], 2 * np.pi * 30 / n_bins, rtol=0.05)
    assert counts[:2].sum() == pytest.approx(np.pi * 30**2 / 2, rel=0.01)


@pytest.mark.parametrize("fill", [0, 255])
def test_kernels_stay_in_bounds_without_compilation(monkeypatch, fill):
    image = np.random.default_rng(0).integers(0, fill + 1, (1, 10, 10, 3), np.uint8)
    mask = np.full((1, 10, 10), fill, np.uint8)
    compiled = _pooling.describe(image, mask, [33], True)
    for module in (_responses, _histograms, _pooling):
        for name, value in list(vars(module).items()):
            if hasattr(value, "py_func"):
                monkeypatch.setattr(module, name, value.py_func)
    assert_allclose(_pooling.describe(image, mask, [33], True), compiled, atol=0.02)
    assert np.isfinite(compiled).all()


def test_names_teach_it_to_ignore_the_viewpoint(chairs, new_chair_views):
    def nearest_mean_accuracy(y):
        model = make_pipeline(ViewDescriptor().fit(chairs.images, y), NearestCentroid())
        model[-1].fit(model[0].transform(chairs.images), chairs.target)
        return model.score(new_chair_views.images, new_chair_views.target)

    assert nearest_mean_accuracy(chairs.target) > nearest_mean_accuracy(None) + 0.05


def test_a_mirror_image_is_another_view(chairs):
    descriptor = ViewDescriptor().set_output(transform="pandas")
    table = descriptor.fit_transform(chairs.images, chairs.target)
    layout = table.to_numpy()[1:2, 160:]
    mirrored = descriptor.transform(chairs.images[1:2, :, ::-1]).to_numpy()[:, 160:]
    assert table.shape == (96, 320)
    assert np.linalg.norm(mirrored - layout) > 0.3 * np.linalg.norm(layout)
