"""Pillow images as a viewer shows them: upright, in sRGB and on a known scale."""

import io
import math
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, lru_cache
from numbers import Real
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms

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
# A HEIC may name its colour space by a number of ITU-T H.273, in place of a profile.
_P3_CODE = 12

_is_silenced = ContextVar("is_silenced", default=False)


class _MatchesIfSilenced(type):
    def __subclasscheck__(cls, category: type) -> bool:
        return _is_silenced.get()


class _SilencedWarning(Warning, metaclass=_MatchesIfSilenced):
    """In a filter, this stands for any warning of a thread in `without_warnings`."""


def from_pillow(item: Any) -> Any:
    """Turn a Pillow image into grey, RGB or RGBA pixels. Anything else passes."""
    if not isinstance(item, Image.Image):
        return item
    decode(item)
    if is_deep(item):
        return np.asarray(upright(Image.fromarray(deep_grey(item)), orientation(item)))
    return np.asarray(upright(to_srgb(to_plain_mode(item)), orientation(item)))


def for_pickling(item: Any) -> Any:
    """Decode an opened TIFF of over 8 bits, whose tags a pickle would lose."""
    return Image.fromarray(from_pillow(item)) if _deep_tiff_tags(item) else item


@contextmanager
def without_warnings() -> Iterator[None]:
    """Silence Pillow, which warns of odd metadata beside sound pixels.

    `warnings.catch_warnings` would silence all threads, and for good if another
    thread, such as one in scikit-learn, entered it meanwhile and left it later.
    """
    warnings.simplefilter("ignore", _SilencedWarning)
    token = _is_silenced.set(True)
    try:
        yield
    finally:
        _is_silenced.reset(token)


def decode(image: Image.Image) -> None:
    """Load the pixels, unless Pillow would misread them without complaint."""
    if tags := _deep_tiff_tags(image):
        is_planar = len(image.getbands()) > 1 and tags.get(Tag.PlanarConfiguration) == 2
        if is_planar or tags.get(Tag.PhotometricInterpretation) == 0:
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
    if _deep_tiff_tags(image).get(Tag.BitsPerSample) == (12,):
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
    is_p3 = image.info.get("nclx_profile", {}).get("color_primaries") == _P3_CODE
    if profile := image.info.get("icc_profile") or (is_p3 and _display_p3()):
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


@cache
def _display_p3() -> bytes:
    """Make the profile of Display P3, which has sRGB's white point and curve."""
    level = np.linspace(0, 1, 256)
    curve = np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)
    return imagecodecs.cms_profile(
        "rgb",
        whitepoint=[0.3127, 0.329, 1],
        primaries=[0.68, 0.32, 1, 0.265, 0.69, 1, 0.15, 0.06, 1],
        transferfunction=np.rint(65535 * curve).astype(np.uint16),
    )


def _deep_tiff_tags(image: Any) -> Mapping[int, Any]:
    """Give the tags of an opened TIFF of over 8 bits, and none for anything else."""
    tags = getattr(image, "tag_v2", {})
    return tags if max(tags.get(Tag.BitsPerSample, (1,))) > 8 else {}


def _exif(image: Image.Image) -> dict[int, Any]:
    """Give the tags of the image and its camera, as far as they can be read."""
    tags: dict[int, Any] = {}
    # Pillow's parser raises errors of many types.
    with without_warnings(), suppress(Exception):
        exif = image.getexif()
        tags[Tag.Orientation] = exif.get(Tag.Orientation)
        tags |= exif.get_ifd(ExifTags.IFD.Exif)
    return tags
