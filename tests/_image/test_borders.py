"""Frames, rounded corners and stray transparency change no answer."""

import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageDraw, ImageOps

from skviews import ObjectCropper, ViewRecognizer
from skviews._image.borders import fill_borders, trim_border
from skviews._image.foreground import foreground_mask
from skviews._io.sources import NamedPicture
from skviews.datasets import make_chairs
from skviews.detection.windows import Picture
from skviews.features import OrientedFilterFeatures


def with_frame(picture, width, color):
    framed = picture.copy()
    framed[:width] = framed[-width:] = framed[:, :width] = framed[:, -width:] = color
    return framed


def with_alpha(picture, alpha):
    return np.dstack([picture * (alpha[..., None] > 0), alpha])


def rounded(picture, radius, inset=0):
    height, width = picture.shape[:2]
    box = inset, inset, width - 1 - inset, height - 1 - inset
    alpha = Image.new("L", (width, height))
    ImageDraw.Draw(alpha).rounded_rectangle(box, radius, fill=255)
    return with_alpha(picture, np.asarray(alpha))


def with_pinholes(picture, y, x):
    alpha = np.full(picture.shape[:2], 255, np.uint8)
    alpha[y, x] = 0
    return with_alpha(picture, alpha)


def compressed(picture):
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "JPEG", quality=90)
    return np.asarray(Image.open(file))


BORDERS = {
    "pinhole": lambda p: with_pinholes(p, 0, 0),
    "pinholes": lambda p: with_pinholes(p, [3, 50, 60, -1], [70, 50, 9, -5]),
    "clear block": lambda p: with_pinholes(p, slice(0, 6), slice(0, 6)),
    "small radius": lambda p: rounded(p, 3),
    "radius": lambda p: rounded(p, 12),
    "large radius": lambda p: rounded(p, 24),
    "black corners": lambda p: rounded(p, 14)[..., :3],
    "clear frame": lambda p: rounded(p, 0, inset=2),
    "clear frame and corners": lambda p: rounded(p, 12, inset=2),
    "black frame": lambda p: with_frame(p, 1, 0),
    "white frame": lambda p: with_frame(p, 3, 255),
    "red frame": lambda p: with_frame(p, 5, (200, 20, 20)),
    "double frame": lambda p: with_frame(with_frame(p, 4, 90), 2, 0),
    "frame and pinhole": lambda p: with_pinholes(with_frame(p, 2, 0), 40, 9),
    "one line": lambda p: np.vstack([0 * p[:2], p[2:]]),
    "compressed frame": lambda p: compressed(with_frame(p, 2, (0, 0, 90))),
}
each_border = pytest.mark.parametrize("spoil", BORDERS.values(), ids=BORDERS)


@pytest.fixture(scope="module")
def chairs():
    data = make_chairs(n_chairs=3, n_views=6, size=112, renderer="software")
    images = np.pad(data.images, ((0, 0), (8, 8), (8, 8)), constant_values=255)
    return np.repeat(images[..., None], 3, axis=3), data.target


def on_a_table(picture):
    light = np.linspace(0.7, 0.9, picture.shape[1])[:, None] * [1, 0.95, 0.8]
    noise = np.random.default_rng(0).normal(0, 2, picture.shape)
    return (picture * light + noise).clip(0, 255).astype(np.uint8)


@each_border
@pytest.mark.parametrize("is_photo", [False, True])
def test_the_mask_is_the_same(chairs, spoil, is_photo):
    picture = on_a_table(chairs[0][1]) if is_photo else chairs[0][1]
    first, second = foreground_mask(picture), foreground_mask(spoil(picture))
    assert (first & second).sum() / (first | second).sum() > 0.93


@pytest.mark.parametrize("name", ["pinhole", "radius", "black frame", "red frame"])
def test_estimators_answer_alike_in_fit_and_predict(chairs, name):
    clean, labels = chairs
    spoilt = np.array([BORDERS[name](picture) for picture in clean])
    for transformer in ObjectCropper(), OrientedFilterFeatures():
        expected = transformer.fit_transform(clean)
        assert_allclose(transformer.fit_transform(spoilt), expected, atol=1e-3)
    model = ViewRecognizer().fit(spoilt, labels)
    assert_allclose(model.predict_proba(spoilt), model.predict_proba(clean))
    assert_array_equal(model.predict(clean), labels)


def test_a_frame_added_outside_is_cut_off_exactly(chairs):
    picture = on_a_table(chairs[0][0])
    framed = np.asarray(ImageOps.expand(Image.fromarray(picture), 4, "navy"))
    inner, window = trim_border(framed / 255)
    assert window == (slice(4, 132), slice(4, 132))
    assert_allclose(inner, picture / 255)


def test_pictures_without_borders_are_not_copied(chairs):
    photos = np.array([on_a_table(picture) for picture in chairs[0]])
    for stack in chairs[0], photos, photos[:, 30:90, 35:95]:
        assert fill_borders(stack) is stack


def test_a_cut_out_keeps_its_alpha_despite_a_frame_or_a_stray_pixel(chairs):
    mask = chairs[0][0, ..., 0] < 250
    cut_out = with_alpha(chairs[0][0], mask * np.uint8(255))
    framed, dusty = with_frame(cut_out, 2, (0, 0, 0, 255)), cut_out.copy()
    dusty[1, 1] = 255
    crops = ObjectCropper().fit_transform([cut_out, framed, dusty])
    assert_array_equal(foreground_mask(framed), mask)
    assert (crops == crops[0]).all()


def test_a_tightly_cropped_ball_or_box_is_no_border():
    y, x = np.indices((100, 100)) - 49.5
    texture = np.random.default_rng(0).integers(200, size=(100, 100, 3), dtype=np.uint8)
    ball = np.hypot(y, x) < 50
    box = np.maximum(abs(x + 0.03 * y), abs(y - 0.03 * x)) < 48.5
    for mask in ball, box:
        picture = with_alpha(texture, mask * np.uint8(255))
        assert_array_equal(foreground_mask(picture), mask)
    plate = np.maximum(abs(y), abs(x)) < 47
    picture = np.where(plate, 90, 255).astype(np.uint8)[..., None]
    assert_array_equal(foreground_mask(picture), plate)


@each_border
def test_meshes_are_matched_against_the_same_pixels(chairs, spoil):
    clean = chairs[0][1]
    named = NamedPicture(spoil(clean), clean.shape[:2], "X[0]")
    difference = Picture.from_named(named, None).pixels.astype(int) - clean
    assert np.abs(difference).mean() < 2
