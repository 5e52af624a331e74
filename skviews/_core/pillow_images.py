"""Pillow images as a viewer shows them: upright, in sRGB and on a known scale."""

import io
import math
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms
from PIL.TiffImagePlugin import TiffImageFile

Tag = ExifTags.Base

#: The diagonal of a frame of 35 mm film, in millimetres.
FILM_DIAGONAL = math.hypot(36, 24)

# For each EXIF orientation, the turn that sets the picture upright.
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_SIDEWAYS = (5, 6, 7, 8)

# Warning filters are shared by all threads.
_FILTERS_LOCK = threading.Lock()


def from_pillow(item: Any) -> Any:
    """Turn a Pillow image into grey, RGB or RGBA pixels. Anything else passes."""
    if not isinstance(item, Image.Image):
        return item
    decode(item)
    if is_deep(item):
        return np.asarray(upright(Image.fromarray(deep_grey(item)), orientation(item)))
    return np.asarray(upright(to_srgb(to_plain_mode(item)), orientation(item)))


@contextmanager
def without_warnings() -> Iterator[None]:
    """Silence Pillow, which warns of odd metadata beside sound pixels."""
    with _FILTERS_LOCK, warnings.catch_warnings(action="ignore"):
        yield


def decode(image: Image.Image) -> None:
    """Load the pixels, unless Pillow would misread them without complaint."""
    if isinstance(image, TiffImageFile):
        bits = image.tag_v2.get(Tag.BitsPerSample, (1,))
        is_planar = len(bits) > 1 and image.tag_v2.get(Tag.PlanarConfiguration) == 2
        is_negative = image.tag_v2.get(Tag.PhotometricInterpretation) == 0
        if max(bits) > 8 and (is_planar or is_negative):
            raise ValueError(
                "Pillow misreads a TIFF of over 8 bits with separate colour planes or "
                "white at 0. Pass the path of a .tif file instead."
            )
    image.load()  # A TIFF turns itself upright here, and then drops its orientation.


def orientation(image: Image.Image) -> int:
    """Give the EXIF orientation of a decoded image; 1 is upright."""
    stored = _exif(image).get(Tag.Orientation)
    return stored if stored in _TURNS else 1


def upright(image: Image.Image, orientation: int) -> Image.Image:
    """Undo an EXIF orientation."""
    return image.transpose(_TURNS[orientation]) if orientation in _TURNS else image


def upright_shape(size: tuple[int, int], orientation: int) -> tuple[int, int]:
    """Give the upright (h, w) of an image that is stored with the size (w, h)."""
    return size if orientation in _SIDEWAYS else size[::-1]


def focal_length(image: Image.Image, size: tuple[int, int]) -> float | None:
    """Give the focal length in pixels of `size`, from EXIF's 35 mm equivalent."""
    millimetres = _exif(image).get(Tag.FocalLengthIn35mmFilm)
    if not (isinstance(millimetres, Real) and float(millimetres) > 0):
        return None
    return float(millimetres) * math.hypot(*size) / FILM_DIAGONAL


def is_deep(image: Image.Image) -> bool:
    """Tell whether an image is grey with over 8 bits, which `convert` would clip."""
    return image.mode.startswith(("I", "F"))


def deep_grey(image: Image.Image) -> NDArray:
    """Give such an image's pixels, with the white of 12 or 16 bits at 65535."""
    pixels = np.asarray(image)
    if isinstance(image, TiffImageFile) and image.tag_v2[Tag.BitsPerSample] == (12,):
        return np.rint(pixels * (65535 / 4095)).astype(np.uint16)
    if image.mode.startswith("I;16") or (image.format, image.mode) == ("PPM", "I"):
        return pixels.astype(np.uint16)  # TIFF may be big-endian.
    return pixels


def to_plain_mode(image: Image.Image) -> Image.Image:
    """Convert an 8-bit image to L, RGB, RGBA or CMYK."""
    if image.has_transparency_data:
        mode = "RGBA"
    else:
        mode = {"1": "L", "L": "L", "CMYK": "CMYK"}.get(image.mode, "RGB")
    return image if image.mode == mode else image.convert(mode)


def to_srgb(image: Image.Image) -> Image.Image:
    """Convert an image in a plain mode to sRGB, by its colour profile if it has one."""
    if image.mode == "L":
        return image
    mode = "RGBA" if image.mode == "RGBA" else "RGB"
    if profile := image.info.get("icc_profile"):
        # Viewers too pass over a profile that is broken or is for another mode.
        with suppress(ImageCms.PyCMSError):
            return _srgb_transform(profile, image.mode, mode).apply(image)
    return image if image.mode == mode else image.convert(mode)


@lru_cache(maxsize=8)
def _srgb_transform(
    profile: bytes, source: str, target: str
) -> ImageCms.ImageCmsTransform:
    srgb = ImageCms.createProfile("sRGB")
    return ImageCms.buildTransform(io.BytesIO(profile), srgb, source, target)


def _exif(image: Image.Image) -> dict[int, Any]:
    """Give the tags of the image and its camera, as far as they can be read."""
    tags: dict[int, Any] = {}
    # Pillow's parser raises errors of many types.
    with without_warnings(), suppress(Exception):
        exif = image.getexif()
        tags[Tag.Orientation] = exif.get(Tag.Orientation)
        tags |= exif.get_ifd(ExifTags.IFD.Exif)
    return tags
