"""TIFF files of over 8 bits a sample, most of which Pillow refuses or misreads.

OpenCV refuses half floats, and misreads separate colour planes.
"""

from collections.abc import Callable
from typing import BinaryIO

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import ExifTags, Image
from tifffile import EXTRASAMPLE, PHOTOMETRIC, TiffPage

from skviews._io.pictures import check_pixels, to_uint8

Tag = ExifTags.Base

_MODES = {
    PHOTOMETRIC.MINISBLACK: "L",
    PHOTOMETRIC.MINISWHITE: "L",
    PHOTOMETRIC.RGB: "RGB",
    PHOTOMETRIC.SEPARATED: "CMYK",
}
# Pillow writes "a" for an alpha that the colours have been multiplied by.
_ALPHAS = {EXTRASAMPLE.ASSOCALPHA: "a", EXTRASAMPLE.UNASSALPHA: "A"}


def read_deep_tiff(
    file: BinaryIO, check_size: Callable[[int], None]
) -> Image.Image | None:
    """Give the first page in 8 bits, or None if the file is no such TIFF.

    `check_size` is called with the number of pixels before they are decoded.
    """
    try:
        tiff = tifffile.TiffFile(file)
    except tifffile.TiffFileError:
        return None
    with tiff:
        if not tiff.pages or np.max(tiff.pages.first.bitspersample) <= 8:
            return None
        page = tiff.pages.first
        check_size(page.size // min(page.samplesperpixel, 4))
        image = _to_image(page, _samples(page))
        image.info["icc_profile"] = page.tags.valueof(Tag.InterColorProfile)
        exif, focal = image.getexif(), Tag.FocalLengthIn35mmFilm
        exif[Tag.Orientation] = int(page.tags.valueof(Tag.Orientation, 1))
        camera = page.tags.valueof(Tag.ExifOffset, {})
        exif.get_ifd(ExifTags.IFD.Exif)[focal] = camera.get(focal.name, 0)
    return image


def _samples(page: TiffPage) -> NDArray:
    """Decode to ``(h, w, samples)`` uint8, with black at 0."""
    planes = page.asarray(squeeze=False)[:, 0]
    samples = np.concatenate(planes, axis=2)
    if samples.dtype.kind == "u" and page.bitspersample < 16:
        samples = samples / np.float32(2**page.bitspersample - 1)
    check_pixels(samples, "it")
    samples = to_uint8(samples)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        samples[..., 0] = 255 - samples[..., 0]
    return samples


def _to_image(page: TiffPage, samples: NDArray) -> Image.Image:
    if page.photometric not in _MODES:
        raise ValueError("a TIFF of over 8 bits must be grey, RGB or CMYK.")
    mode = _MODES[PHOTOMETRIC(page.photometric)]
    if page.extrasamples and mode != "CMYK":
        mode += _ALPHAS.get(EXTRASAMPLE(page.extrasamples[0]), "")
    size = page.imagewidth, page.imagelength
    image = Image.frombytes(mode, size, samples[..., : len(mode)].tobytes())
    return image.convert(mode.upper())
