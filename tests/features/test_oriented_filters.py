import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, signal
from sklearn.utils import estimator_checks

from skviews import OrientedFilterFeatures
from skviews.features import _edge_pooling, _line_filters


def raw(pictures, **options):
    """Give r0..r4 of each picture, not rescaled."""
    options = {"filters": False, "rescale": False} | options
    features = OrientedFilterFeatures(**options)
    side = features.resolution
    return features.fit_transform(pictures).reshape(len(pictures), -1, side, side)


def blobs(seed, shape, n=3):
    """Make dark, textured figures on white that may touch a side."""
    random = np.random.default_rng(seed)
    pictures = np.full((n, *shape), 255, np.uint8)
    for picture in pictures:
        top, left = random.integers(0, np.array(shape) // 2)
        patch = picture[top : top + shape[0] // 3, left + 1 : left + 1 + shape[1] // 2]
        patch[:] = random.integers(0, 200, patch.shape)
    return pictures


def reference(picture, resolution):
    ink = np.pad(1 - picture / 255, (0, 1))
    here, right, below, corner = ink[:-1, :-1], ink[:-1, 1:], ink[1:, :-1], ink[1:, 1:]
    images = np.abs([here, right - here, below - here, corner - here, below - right])
    tents = []
    for size, centre in zip(here.shape, ndimage.center_of_mass(here > 0), strict=True):
        step = size / resolution
        middles = centre + (np.arange(resolution) - (resolution - 1) / 2) * step
        offsets = np.abs(np.arange(size) - middles[:, None])
        tents.append(np.maximum(1 - offsets / max(step, 1), 0) / max(step, 1))
    return tents[0] @ images @ tents[1].T


@pytest.mark.parametrize("shape", [(64, 64), (37, 90), (12, 15)])
@pytest.mark.parametrize("resolution", [16, 5])
def test_images_match_a_plain_reference(shape, resolution):
    pictures = blobs(0, shape)
    ours = raw(pictures, compress=False, resolution=resolution, background="white")
    assert_allclose(ours, [reference(p, resolution) for p in pictures], atol=1e-5)


def test_kernels_stay_in_bounds_without_compilation(monkeypatch):
    pictures = blobs(1, (17, 23))
    pictures[0], pictures[1, 4:-4] = 255, 0
    compiled = OrientedFilterFeatures(resolution=6).fit_transform(pictures)
    for module, names in [
        (_edge_pooling, ["foreground_contrast", "centring_weights", "pool_rows"]),
        (_line_filters, ["_sum_shifts"]),
    ]:
        for name in names:
            monkeypatch.setattr(module, name, getattr(module, name).py_func)
    monkeypatch.setattr(
        "skviews.features._oriented_filters.low_resolution_images",
        _edge_pooling.low_resolution_images.py_func,
    )
    plain = OrientedFilterFeatures(resolution=6).fit_transform(pictures)
    assert_allclose(plain, compiled, atol=1e-4)


@pytest.mark.parametrize(("image", "blind_to"), [(1, (0, 1)), (2, (1, 0)), (3, (1, 1))])
def test_each_edge_operator_ignores_stripes_along_it(image, blind_to):
    y, x = np.mgrid[:96, :96]
    across = x * blind_to[0] - y * blind_to[1]
    picture = np.pad(np.where(across % 8 < 4, 0.2, 0.6), 16, constant_values=1)
    middle = raw(picture[None])[0, 1:, 8, 8]
    assert middle[image - 1] == 0
    assert np.delete(middle, image - 1).min() > 0.3


def test_place_in_the_frame_does_not_matter(chairs):
    framed = np.pad(
        chairs.images[:5], [(0, 0), (20, 20), (20, 20)], constant_values=255
    )
    assert_allclose(raw(np.roll(framed, (13, -9), (1, 2))), raw(framed), atol=1e-3)


@pytest.mark.parametrize(
    "convert",
    [
        lambda X: X / 255,
        lambda X: X.astype(np.float32) / 255,
        lambda X: X.astype(np.uint16) * 257,
        lambda X: X.astype(int),
        lambda X: 255 - X,
        lambda X: np.stack([X] * 3, axis=-1),
        lambda X: np.stack([0 * X, 0 * X, 0 * X, 255 - X], axis=-1),
        np.asfortranarray,
        list,
    ],
)
def test_the_same_picture_in_another_form_gives_the_same_features(chairs, convert):
    assert_allclose(raw(convert(chairs.images[:6])), raw(chairs.images[:6]), atol=2e-3)


def test_a_figure_as_bright_as_its_coloured_ground_is_found():
    picture = np.tile([0.0, 0.51, 0.0], (32, 32, 1))
    picture[4:12, 4:12] = [1.0, 0.0, 0.0]
    assert raw(picture[None])[0, 0, 7:9, 7:9].min() > 0.5


def test_noise_on_the_ground_is_not_figure():
    clean = np.full((1, 128, 128), 0.7)
    clean[:, 10:40, 10:40] = 0.1
    noisy = clean + np.random.default_rng(0).normal(0, 0.04, clean.shape)
    found, truth = (raw(each, compress=False)[0, 0] for each in (noisy, clean))
    assert_allclose(found, truth, atol=0.1)


def test_rescaling_gives_each_image_unit_variance_on_the_training_set(chairs):
    images = raw(chairs.images, rescale=True)
    assert_allclose(images.var(axis=0).mean(axis=(1, 2)), 1, rtol=1e-4)


def test_given_filters_are_convolved(chairs):
    random = np.random.default_rng(0)
    kernels = [random.normal(size=shape) for shape in [(1, 5), (3, 3), (4, 2), (41, 1)]]
    images = raw(chairs.images[:2])
    ours = raw(chairs.images[:2], filters=kernels).reshape(2, 4, 5, 16, 16)
    for k, kernel in enumerate(kernels):
        truth = ndimage.convolve(images, kernel[None, None], mode="constant")
        assert_allclose(ours[:, k], truth, atol=1e-4)


def test_built_in_filters_are_low_pass_along_one_direction_each():
    y, x = np.mgrid[:41, :41]
    filters = _line_filters.line_filters(16)
    for own, across in enumerate([y, x, y - x, y + x]):
        stripes = np.cos(across * 1.3)
        kept = [np.abs(signal.convolve(stripes, k, "valid")).max() for k in filters]
        assert kept[own] > 0.99
        assert np.delete(kept, own).max() < 0.3


def test_columns_are_named_for_what_they_hold(chairs):
    features = OrientedFilterFeatures().set_output(transform="pandas")
    table = features.fit_transform(chairs.images)
    assert table.shape == (96, 5120)
    assert table.columns[1280 + 2 * 256 + 3 * 16 + 7] == "v2_r2_y3_x7"
    alone = OrientedFilterFeatures(filters=False, edges=False).fit(chairs.images)
    assert alone.get_feature_names_out()[-1] == "r0_y15_x15"


@pytest.mark.parametrize(
    "check", ["transformer_get_feature_names_out", "set_output_transform"]
)
def test_scikit_learns_checks_of_output(check):
    run = getattr(estimator_checks, f"check_{check}")
    run("OrientedFilterFeatures", OrientedFilterFeatures(resolution=2))


@pytest.mark.parametrize("level", [0, 0.5, 1])
def test_blank_pictures_give_finite_features(chairs, level):
    blank = np.full((2, 64, 64), level, dtype=float)
    assert_array_equal(OrientedFilterFeatures().fit_transform(blank), 0)
    assert np.isfinite(
        OrientedFilterFeatures().fit(chairs.images).transform(blank)
    ).all()


def test_a_memory_map_is_read_in_chunks(tmp_path):
    np.save(tmp_path / "stack.npy", np.tile(blobs(0, (256, 256), 4), (200, 1, 1)))
    stack = np.load(tmp_path / "stack.npy", mmap_mode="r")
    features = OrientedFilterFeatures(filters=False, n_jobs=2).fit(stack[:4])
    tracemalloc.start()
    rows = features.transform(stack)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < stack.nbytes / 4
    assert_array_equal(rows, np.tile(features.transform(stack[:4]), (200, 1)))


@pytest.mark.parametrize("filters", [[np.ones((3, 3))] * 3, [np.ones(3)] * 4])
def test_bad_filters_are_refused(chairs, filters):
    with pytest.raises(ValueError, match="four finite 2-D kernels"):
        OrientedFilterFeatures(filters=filters).fit(chairs.images)


def test_from_paper_gives_the_plain_moduli():
    pictures = blobs(0, (64, 64))
    paper = OrientedFilterFeatures.from_paper(filters=False, rescale=False)
    expected = [reference(picture, 16).ravel() for picture in pictures]
    assert_allclose(
        paper.set_params(background="white").fit_transform(pictures),
        expected,
        atol=1e-5,
    )
