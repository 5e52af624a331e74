"""A view's edges as circular harmonics, in which a roll is a change of phase."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from skviews._core.compiled import kernel, read_only
from skviews.recognizer._any_roll.drawing import CHANNELS, polar_map
from skviews.recognizer._any_roll.edges import find_edges

F = np.float32

RINGS, SECTORS, HARMONICS = 6, 32, 13
ORDERS = np.arange(HARMONICS)
#: How much of the foreshortening a frame undoes: 0 is none, 1 makes each object round.
ROUNDING = 0.75
#: A frame's unit circle lies this many standard deviations from the centroid.
REACH = 2.8
#: The weight of the elongation that the frame took out.
ELONGATION = 0.5
#: The weight of each ring, from the middle outwards.
RING_GAINS = np.minimum(0.75 + np.arange(RINGS) / 14, 1)
#: The blur along a ring, in ring widths.
BLUR = 0.7
#: Signatures are stored as int16, times this.
UNIT = 8192


def find_frames(masks: NDArray) -> tuple[NDArray, NDArray]:
    """Give each crop a 2 x 3 matrix that makes it nearly round, and its elongation.

    The elongation is complex: the log of the aspect, at twice the long axis's angle.
    """
    side = masks.shape[1]
    places = np.arange(side, dtype=F) - F((side - 1) / 2)
    powers = np.stack([np.ones_like(places), places, places**2])
    # Entry (i, j) is the sum of y**i x**j over a mask, whose centroid is the middle.
    sums = (powers @ masks.astype(F) @ powers.T).astype(np.float64)
    area, xx, xy, yy = sums[:, 0, 0], sums[:, 0, 2], sums[:, 1, 1], sums[:, 2, 0]
    moments = np.moveaxis(np.array([[xx, xy], [xy, yy]]) / (area + 1), -1, 0)
    variances, axes = np.linalg.eigh(moments + 2 * np.eye(2))
    zooms = variances ** (-ROUNDING / 2)
    zooms /= REACH * np.sqrt(np.mean(zooms**2 * variances, axis=1, keepdims=True))
    frames = np.zeros((len(masks), 2, 3))
    frames[..., :2] = axes * zooms[:, None] @ axes.transpose(0, 2, 1)
    aspect = np.log(variances[:, 1] / variances[:, 0]) / 2
    return frames, aspect * (axes[:, 0, 1] - 1j * axes[:, 1, 1]) ** 2


def from_crops(images: NDArray, masks: NDArray) -> tuple[NDArray, NDArray]:
    """Give crops' frames, and their ``(n, HARMONICS, terms)`` complex signatures."""
    frames, elongations = find_frames(masks)
    maps = [
        polar_map(find_edges(image, mask), frame, RINGS, SECTORS)
        for image, mask, frame in zip(images, masks, frames, strict=True)
    ]
    spectra = fft.rfft(np.array(maps), axis=2)[:, :, :HARMONICS] * _gains()
    signatures = np.zeros((len(maps), HARMONICS, RINGS * CHANNELS + 1), np.complex64)
    signatures[..., 1:] = spectra.swapaxes(1, 2).reshape(len(maps), HARMONICS, -1)
    signatures /= np.linalg.norm(signatures, axis=(1, 2), keepdims=True) + F(1e-6)
    # The spare first term holds the elongation, which turns as the second harmonic.
    signatures[:, 2, 0] = ELONGATION * elongations
    return frames, signatures


def _gains() -> NDArray:
    """Blur each ring, and favour the outer ones, where the light matters least."""
    radii = np.arange(RINGS)[:, None] + 1.5
    gains = np.exp(-0.5 * (ORDERS * BLUR / radii) ** 2) * RING_GAINS[:, None]
    gains[:, 0] *= np.sqrt(0.5)  # Each other harmonic stands for its negative too.
    return gains[..., None].astype(F)


def pack(signatures: NDArray) -> NDArray:
    """Round signatures to int16, for storage."""
    return np.rint(signatures.view(F) * UNIT).astype(np.int16)


def unpack(packed: NDArray) -> NDArray:
    """Undo `pack`."""
    return np.multiply(packed, F(1 / UNIT), dtype=F).view(np.complex64)


def phases(rolls: NDArray) -> NDArray:
    """Give the factor by which each roll, in degrees, multiplies each harmonic."""
    return np.exp(1j * np.radians(rolls)[..., None] * ORDERS).astype(np.complex64)


def cross_spectra(packed: NDArray, views: NDArray, query: NDArray) -> NDArray:
    """Give ``(views, 2 * HARMONICS)`` products of stored signatures with one query.

    Times the real and imaginary parts of `phases`, they give the scalar product of the
    query with each view at that roll.
    """
    out = np.empty((len(views), 2 * HARMONICS), F)
    real, imaginary = (query / UNIT).view(F), (query * (-1j / UNIT)).view(F)
    _multiply(read_only(packed), views, real, imaginary, out)
    return out


@kernel
def _multiply(
    packed: NDArray, views: NDArray, real: NDArray, imaginary: NDArray, out: NDArray
) -> None:
    for i in range(len(views)):
        signature = packed[views[i]]
        for order in range(HARMONICS):
            cosine, sine = F(0), F(0)
            for k in range(signature.shape[1]):
                cosine += F(signature[order, k]) * real[order, k]
                sine += F(signature[order, k]) * imaginary[order, k]
            out[i, 2 * order], out[i, 2 * order + 1] = cosine, sine
