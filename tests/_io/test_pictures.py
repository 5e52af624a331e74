import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from skviews import ObjectCropper, OrientedFilterFeatures

STACK = np.random.default_rng(0).random((3, 80, 70))


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.where(STACK > 0.99, np.nan, STACK), "NaN"),
        (np.where(STACK > 0.99, -np.inf, STACK), "infinity"),
        (STACK * 255, "floats in 0..1"),
        ((STACK * 4095).astype(int), "integers in 0..255"),
        (STACK[0], r"X\[None\].*image_shape"),
        (np.zeros((80, 70, 3)), r"lone picture.*X\[None\]"),
        (np.zeros((2, 3, 80, 70)), "channels last"),
        (np.zeros((2, 80, 0)), "must have the shape"),
        ([STACK[0], STACK[1, :50]], "different sizes"),
    ],
)
def test_bad_pictures_are_refused_by_fit_and_transform(X, message):
    with pytest.raises(ValueError, match=message):
        OrientedFilterFeatures().fit(X)
    with pytest.raises(ValueError, match=message):
        OrientedFilterFeatures().fit(STACK).transform(X)


@pytest.mark.parametrize("other", [STACK[:, :, :60], STACK.transpose(0, 2, 1)])
def test_another_size_than_at_fit_is_refused(other):
    with pytest.raises(ValueError, match="fitted on 80 x 70"):
        OrientedFilterFeatures().fit(STACK).transform(other)


def test_a_small_lone_picture_is_refused_after_fit():
    with pytest.raises(ValueError, match=r"X\[None\]"):
        OrientedFilterFeatures().fit(STACK[:, :32, :32]).transform(STACK[0, :32, :32])


def test_flat_rows_are_read_by_image_shape():
    rows = STACK.reshape(3, -1)
    assert_array_equal(
        OrientedFilterFeatures(image_shape=(80, 70)).fit_transform(rows),
        OrientedFilterFeatures().fit_transform(STACK),
    )
    with pytest.raises(ValueError, match="needs 4900"):
        OrientedFilterFeatures(image_shape=(70, 70)).fit(rows)


def test_tiny_floats_up_to_255_are_refused_too():
    with pytest.raises(ValueError, match=r"floats in 0\.\.1"):
        OrientedFilterFeatures().fit(STACK[:, :6, :6] * 255)


@pytest.mark.parametrize("fitted_on", [STACK, list(STACK)])
@pytest.mark.parametrize("lone", [STACK[0, :32, :32], np.ones((32, 32, 3)).tolist()])
def test_the_cropper_refuses_a_lone_picture(fitted_on, lone):
    with pytest.raises(ValueError, match=r"X\[None\]"):
        ObjectCropper().fit(fitted_on).transform(lone)


@pytest.mark.parametrize("model", [OrientedFilterFeatures(), ObjectCropper()])
def test_byte_order_does_not_matter(chairs, model):
    pictures = chairs.images[:3].astype(np.uint16) * 256
    swapped = pictures.astype(pictures.dtype.newbyteorder())
    assert_array_equal(model.fit_transform(swapped), model.fit_transform(pictures))


@pytest.mark.parametrize("model", [OrientedFilterFeatures(), ObjectCropper()])
@pytest.mark.parametrize("mode", ["P", "CMYK", "YCbCr", "HSV"])
def test_pillow_images_are_read_by_their_mode(chairs, model, mode):
    images = [
        Image.fromarray(np.dstack([grey, grey, grey // 2])).convert(mode)
        for grey in chairs.images[:3]
    ]
    pixels = np.array([image.convert("RGB") for image in images])
    assert_array_equal(model.fit_transform(images), model.fit_transform(pixels))
