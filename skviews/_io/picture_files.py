"""Picture files of every common kind, read as upright 8-bit pixels."""

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import pi_heif
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from skviews._io import pillow_images
from skviews._io.files import StrPath
from skviews._io.pictures import check_pixels, to_uint8

#: The longer side that pictures are reduced to, unless the caller says otherwise.
MAX_SIDE = 1024
#: The most pixels that a file may hold: a 108-megapixel photo passes.
MAX_PIXELS = 120_000_000

# Pillow's name for each format, and its suffixes.
_FORMATS = {
    "AVIF": [".avif"],
    "BMP": [".bmp"],
    "GIF": [".gif"],
    "HEIF": [".heic", ".heif", ".hif"],
    "JPEG": [".jpg", ".jpeg", ".jpe", ".jfif"],
    "MPO": [".mpo"],
    "PNG": [".png"],
    "PPM": [".pbm", ".pgm", ".pnm", ".ppm"],
    "TIFF": [".tif", ".tiff"],
    "WEBP": [".webp"],
}
PICTURE_SUFFIXES = frozenset().union(*_FORMATS.values())
_UNKNOWN = "it is damaged, or not PNG, JPEG, HEIC, TIFF, WebP, AVIF, BMP, GIF or PPM."
_TOO_LARGE = f"it has more than the limit of {MAX_PIXELS:,} pixels."

Image.init()  # Pillow's AVIF reader must come first, as pi-heif claims some such files.
pi_heif.register_heif_opener()


class Picture(NamedTuple):
    """What a file or a Pillow image shows."""

    #: As `read_image` gives them.
    pixels: NDArray
    #: The upright (h, w) before any reduction.
    shape: tuple[int, int]
    #: In pixels of `shape`, if the EXIF data give it.
    focal_length: float | None


def read_image(path: StrPath, *, max_side: int | None = MAX_SIDE) -> NDArray:
    """Read a picture file as upright 8-bit pixels.

    The result depends on what the picture shows, not on how the file stores it: EXIF
    rotation and colour profiles are applied, deep, palette and CMYK pixels are
    converted, and colour hidden beneath full transparency is dropped.

    Parameters
    ----------
    path : str or path-like
        A PNG, JPEG, HEIC, TIFF, WebP, AVIF, BMP, GIF or Netpbm file. Of several pages
        or frames, the first is read.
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
    return read_picture(path, max_side=max_side).pixels


def read_picture(path: StrPath, *, max_side: int | None = MAX_SIDE) -> Picture:
    """Give what `read_image` does, with the picture's full size and focal length."""
    if max_side is not None and not (isinstance(max_side, Integral) and max_side > 0):
        raise ValueError(
            f"max_side must be a positive integer or None; got {max_side!r}."
        )
    with Path(path).expanduser().open("rb") as file, _errors_naming(path):
        image = _open_picture(file, Path(path).suffix.lower())
        size = image.size
        image.draft(None, _reduced_size(size, max_side))  # A JPEG then decodes faster.
        return _to_picture(image, size, max_side)


def convert_picture(
    image: Image.Image, name: str, *, max_side: int | None = MAX_SIDE
) -> Picture:
    """Give for an opened image what `read_picture` does for its file.

    A colour image that was made in memory keeps three channels, as an array would.
    """
    with _errors_naming(name):
        picture = _to_picture(image, image.size, max_side)
    is_made_in_colour = image.format is None and Image.getmodebase(image.mode) != "L"
    if is_made_in_colour and picture.pixels.ndim == 2:
        return picture._replace(pixels=np.dstack([picture.pixels] * 3))
    return picture


def is_picture_name(path: Path) -> bool:
    """Tell by its name whether a file is a picture, and not a hidden or stray file."""
    return path.suffix.lower() in PICTURE_SUFFIXES and not path.name.startswith(".")


def open_image(file: BinaryIO) -> Image.Image:
    """Read a header with Pillow, and refuse what is not worth decoding."""
    try:
        with pillow_images.without_warnings():
            image = Image.open(file)
    except UnidentifiedImageError:
        raise ValueError(_UNKNOWN) from None
    except Image.DecompressionBombError:
        raise ValueError(_TOO_LARGE) from None
    _check_size(image.width * image.height)
    return image


def to_8_bits(image: Image.Image) -> Image.Image:
    """Convert a decoded image of any mode to L, RGB, RGBA or CMYK."""
    if pillow_images.is_deep(image):
        pixels, key = pillow_images.deep_grey(image), image.info.get("transparency")
        check_pixels(pixels[..., None], "it")
        image = Image.fromarray(to_uint8(pixels))
        if key is not None:
            image.putalpha(Image.fromarray(pixels != key))
    return pillow_images.to_plain_mode(image)


@contextmanager
def _errors_naming(name: StrPath) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # The decoders raise errors of many types.
        raise ValueError(f"Cannot read the picture {name}: {error}") from error


def _check_size(n_pixels: int) -> None:
    if n_pixels > MAX_PIXELS:
        raise ValueError(_TOO_LARGE)


def _open_picture(file: BinaryIO, suffix: str) -> Image.Image:
    if suffix in _FORMATS["TIFF"]:
        from skviews._io.deep_tiff import read_deep_tiff  # It is slow to import.

        if deep := read_deep_tiff(file, _check_size):
            return deep
    image = open_image(file)
    if image.format not in _FORMATS:
        raise ValueError(_UNKNOWN)
    image.verify()  # Decoding a PNG skips its checksums.
    return open_image(file)


def _to_picture(
    image: Image.Image, size: tuple[int, int], max_side: int | None
) -> Picture:
    """Decode and reduce an image whose file has the full (w, h) `size`."""
    pillow_images.decode(image)
    plain = to_8_bits(image)
    if plain.mode == "RGBA" and np.asarray(plain.getchannel("A")).min() == 255:
        plain = plain.convert("RGB")
    reduced = plain.resize(
        _reduced_size(size, max_side), Image.Resampling.BICUBIC, reducing_gap=1.5
    )
    orientation = pillow_images.orientation(image)
    shown = pillow_images.upright(pillow_images.to_srgb(reduced), orientation)
    return Picture(
        _visible_pixels(np.array(shown)),
        pillow_images.upright_shape(size, orientation),
        pillow_images.focal_length(image, size),
    )


def _reduced_size(size: tuple[int, int], max_side: int | None) -> tuple[int, int]:
    scale = 1 if max_side is None else min(1, max_side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _visible_pixels(pixels: NDArray) -> NDArray:
    """Drop what cannot be seen: hidden colour, and the copies of a grey channel."""
    if pixels.ndim == 2:
        return pixels
    if pixels.shape[2] == 4:
        return pixels * (pixels[..., 3:] > 0)
    red, green, blue = np.moveaxis(pixels, 2, 0)
    is_grey = np.array_equal(red, green) and np.array_equal(red, blue)
    return red.copy() if is_grey else pixels
