"""Picture files of every common kind, read as upright 8-bit pixels."""

import math
import threading
import warnings
from numbers import Integral, Real
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError
from PIL.TiffImagePlugin import TiffImageFile

from skviews._core.files import StrPath
from skviews._core.pictures import check_pixels, to_uint8

#: The longer side that pictures are reduced to, unless the caller says otherwise.
MAX_SIDE = 1024
#: The most pixels that a file may hold: a 108-megapixel photo passes.
MAX_PIXELS = 120_000_000

# Pillow's name for each format, and its suffixes. HEIF needs a Pillow plug-in, but is
# listed so that a phone's photos are reported and not passed over as stray files.
_FORMATS = {
    "AVIF": [".avif"],
    "BMP": [".bmp"],
    "GIF": [".gif"],
    "HEIF": [".heic", ".heif"],
    "JPEG": [".jpg", ".jpeg", ".jpe", ".jfif"],
    "MPO": [".mpo"],
    "PNG": [".png"],
    "PPM": [".pbm", ".pgm", ".pnm", ".ppm"],
    "TIFF": [".tif", ".tiff"],
    "WEBP": [".webp"],
}
PICTURE_SUFFIXES = frozenset().union(*_FORMATS.values())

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


def read_image(path: StrPath, *, max_side: int | None = MAX_SIDE) -> NDArray:
    """Read a picture file as upright 8-bit pixels.

    The result depends on what the picture shows, not on how the file stores it: EXIF
    rotation is applied, 16-bit, palette and CMYK pixels are converted, and colour
    hidden beneath full transparency is dropped.

    Parameters
    ----------
    path : str or path-like
        A PNG, JPEG, TIFF, WebP, AVIF, BMP, GIF or Netpbm file. Of several pages or
        frames, the first is read.
    max_side : int or None, default=1024
        A picture with a longer side is reduced to this. None keeps the full size.

    Returns
    -------
    ndarray of uint8
        Of shape (h, w, 4) if anything is transparent, else (h, w) if every pixel is
        grey, else (h, w, 3).

    Raises
    ------
    ValueError
        If the file is corrupt, is no picture, or holds over 120 million pixels.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from PIL import Image
    >>> from skviews.datasets import read_image
    >>> with TemporaryDirectory() as folder:
    ...     Image.new("CMYK", (2000, 1500), (0, 255, 255, 0)).save(f"{folder}/red.tif")
    ...     picture = read_image(f"{folder}/red.tif")
    >>> picture.shape, picture[0, 0].tolist()
    ((768, 1024, 3), [255, 0, 0])
    """
    return read_image_and_size(path, max_side=max_side)[0]


def read_image_and_size(
    path: StrPath, *, max_side: int | None = MAX_SIDE
) -> tuple[NDArray, tuple[int, int]]:
    """Give what `read_image` does, and the upright (h, w) before it was reduced."""
    if max_side is not None and not (isinstance(max_side, Integral) and max_side > 0):
        raise ValueError(
            f"max_side must be a positive integer or None; got {max_side!r}."
        )
    with Path(path).expanduser().open("rb") as file:
        try:
            image, (width, height) = _decode_upright(file, max_side)
            image = _to_plain_mode(image)
        except MemoryError:
            raise
        except Exception as error:  # Pillow's decoders raise errors of many types.
            raise ValueError(f"Cannot read the picture {path}: {error}") from error
    size = _reduced_size((width, height), max_side)
    image = image.resize(size, Image.Resampling.BICUBIC, reducing_gap=1.5)
    return _visible_pixels(np.array(image)), (height, width)


def focal_length(picture: StrPath | Image.Image) -> float | None:
    """Give the focal length in pixels, from EXIF's equivalent for 35 mm film."""
    if not isinstance(picture, Image.Image):
        with Path(picture).expanduser().open("rb") as file:
            return focal_length(_open(file))
    tags = picture.getexif().get_ifd(ExifTags.IFD.Exif)
    millimetres = tags.get(ExifTags.Base.FocalLengthIn35mmFilm)
    if not (isinstance(millimetres, Real) and float(millimetres) > 0):
        return None
    return float(millimetres) * math.hypot(*picture.size) / math.hypot(36, 24)


def is_picture_name(path: Path) -> bool:
    """Tell by its name whether a file is a picture, and not a hidden or stray file."""
    return path.suffix.lower() in PICTURE_SUFFIXES and not path.name.startswith(".")


def _open(file: BinaryIO) -> Image.Image:
    """Read the header alone, and refuse what is not worth decoding."""
    unknown = "it is damaged, or not PNG, JPEG, TIFF, WebP, AVIF, BMP, GIF or Netpbm."
    too_large = f"it has more than the limit of {MAX_PIXELS:,} pixels."
    try:
        # Pillow warns of odd metadata, and of sizes that are judged here.
        with _FILTERS_LOCK, warnings.catch_warnings(action="ignore"):
            image = Image.open(file)
    except UnidentifiedImageError:
        raise ValueError(unknown) from None
    except Image.DecompressionBombError:
        raise ValueError(too_large) from None
    if image.format not in _FORMATS:
        raise ValueError(unknown)
    if image.width * image.height > MAX_PIXELS:
        raise ValueError(too_large)
    if isinstance(image, TiffImageFile) and _is_misread_tiff(image):
        raise ValueError(
            "a 16-bit TIFF must have interleaved channels and black at 0. Save it "
            "again in that way, or as PNG."
        )
    return image


def _is_misread_tiff(image: TiffImageFile) -> bool:
    """Tell the layouts that Pillow decodes, without complaint, to other pixels."""
    tags, tag = image.tag_v2, ExifTags.Base
    bits = tags.get(tag.BitsPerSample, (1,))
    is_planar = len(bits) > 1 and tags.get(tag.PlanarConfiguration) == 2
    is_negative = tags.get(tag.PhotometricInterpretation) == 0
    return max(bits) > 8 and (is_planar or is_negative)


def _decode_upright(
    file: BinaryIO, max_side: int | None
) -> tuple[Image.Image, tuple[int, int]]:
    """Decode, at a fraction of the size for a large JPEG; give the full (w, h) too."""
    _open(file).verify()  # Decoding a PNG skips its checksums.
    image = _open(file)
    width, height = image.size
    image.draft(None, _reduced_size(image.size, max_side))
    image.load()  # A TIFF turns itself upright here, and then drops its orientation.
    if image.format == "PPM" and image.mode == "I":
        image = image.convert("I;16")
    orientation = image.getexif().get(ExifTags.Base.Orientation)
    if orientation in _TURNS:
        image = image.transpose(_TURNS[orientation])
    return image, (height, width) if orientation in _SIDEWAYS else (width, height)


def _reduced_size(size: tuple[int, int], max_side: int | None) -> tuple[int, int]:
    scale = 1 if max_side is None else min(1, max_side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _to_plain_mode(image: Image.Image) -> Image.Image:
    """Convert to L or RGB, or to RGBA if some pixel is transparent."""
    if image.mode.startswith(("I", "F")):
        image = _deep_grey_to_8_bits(image)
    if image.has_transparency_data:
        image = image.convert("RGBA")
        if np.asarray(image.getchannel("A")).min() < 255:
            return image
    mode = "L" if image.mode in ("1", "L") else "RGB"
    return image if image.mode == mode else image.convert(mode)


def _deep_grey_to_8_bits(image: Image.Image) -> Image.Image:
    """Scale 16-bit and float pixels, which Pillow's own conversion would clip."""
    pixels = np.asarray(image)
    if image.mode.startswith("I;16"):
        pixels = pixels.astype(np.uint16)  # TIFF may be big-endian.
    check_pixels(pixels[..., None], "it")
    grey = Image.fromarray(to_uint8(pixels))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(pixels != image.info["transparency"]))
    return grey


def _visible_pixels(pixels: NDArray) -> NDArray:
    """Drop what cannot be seen: hidden colour, and the copies of a grey channel."""
    if pixels.ndim == 2:
        return pixels
    if pixels.shape[2] == 4:
        return pixels * (pixels[..., 3:] > 0)
    red, green, blue = np.moveaxis(pixels, 2, 0)
    is_grey = np.array_equal(red, green) and np.array_equal(red, blue)
    return red.copy() if is_grey else pixels
