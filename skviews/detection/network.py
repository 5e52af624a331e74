"""A small U-Net that estimates the geometry map of the object in a photo.

``training/network.py`` learns its weights from simulated photos of random solids.
"""

from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from skviews._core.compiled import inline, kernel
from skviews._rendering.geometry_map import (
    EDGE,
    EDGE_COS,
    MASK,
    N_CHANNELS,
    NORMAL_X,
)

F = np.float32

#: The side of the photos that it learnt from. It takes any multiples of `BLOCK`.
SIZE, BLOCK = 96, 16
#: It predicts a map's channels, and then the log of its error in the normals.
N_OUTPUTS = N_CHANNELS + 1
#: The convolutions: channels in and out, the kernel's side, and the stride.
LAYERS = {
    "down2": (6, 32, 4, 2),
    "encode2": (32, 32, 3, 1),
    "down4": (32, 64, 3, 2),
    "encode4": (64, 64, 3, 1),
    "down8": (64, 96, 3, 2),
    "encode8": (96, 96, 3, 1),
    "down16": (96, 128, 3, 2),
    "encode16": (128, 128, 3, 1),
    "decode16": (128, 128, 3, 1),
    "up8": (128, 96, 1, 1),
    "decode8": (96, 96, 3, 1),
    "up4": (96, 64, 1, 1),
    "decode4": (64, 64, 3, 1),
    "up2": (64, 32, 1, 1),
    "decode2": (32, 48, 3, 1),
    "head": (48, 4 * N_OUTPUTS, 1, 1),
}


def u_net(x: Any, convolve: Callable, upsample: Callable) -> Any:
    """Wire the layers, for NumPy here and for PyTorch in training.

    ``convolve(name, x)`` includes the ReLU, except in the head, and
    ``upsample(x)`` doubles the size.
    """
    skips = {}
    for level in (2, 4, 8, 16):
        x = convolve(f"down{level}", x)
        x = skips[level] = x + convolve(f"encode{level}", x)
    for level in (8, 4, 2):
        x = x + convolve(f"decode{2 * level}", x)
        x = skips[level] + upsample(convolve(f"up{level}", x))
    return convolve("head", convolve("decode2", x))


def normalize(pixels: NDArray) -> NDArray:
    """Give the network's input: standardised colour, and its local contrast."""
    color = pixels.astype(F) / F(255)
    mean, spread = (each.ravel().astype(F) for each in cv2.meanStdDev(color))
    detail = cv2.log(color + F(0.08))
    detail -= cv2.GaussianBlur(detail, (9, 9), 2)
    energy = cv2.GaussianBlur(detail**2 @ np.full(3, 1 / 3, F), (13, 13), 3)
    detail /= np.sqrt(energy + F(0.015**2))[..., None]
    return np.dstack([(color - mean) / (spread.mean() + F(0.03)), detail])


def estimate_geometry(pixels: NDArray) -> tuple[NDArray, NDArray]:
    """Give the geometry map of RGB uint8 pixels, and its normals' expected error."""
    blocks = u_net(normalize(pixels), _convolve, _upsample)
    blocks = blocks.reshape(*blocks.shape[:2], 2, 2, N_OUTPUTS)
    out = blocks.swapaxes(1, 2).reshape(*pixels.shape[:2], N_OUTPUTS)
    geometry = out[..., :N_CHANNELS].copy()
    for share, first in ((MASK, NORMAL_X), (EDGE, EDGE_COS)):
        geometry[..., share] = expit(out[..., share])
        geometry[..., first] *= geometry[..., share]
        geometry[..., first + 1] *= geometry[..., share]
    return geometry, np.exp(out[..., -1])


@cache
def _weights() -> dict[str, NDArray]:
    """Give each layer's ``(side * side * inputs + 1, outputs)``, the bias last."""
    with (
        (files(__package__) / "network.npz").open("rb") as file,
        np.load(file) as saved,
    ):
        return {name: saved[name].astype(F) for name in LAYERS}


def _convolve(name: str, x: NDArray) -> NDArray:
    _, _, side, stride = LAYERS[name]
    least = -np.inf if name == "head" else 0.0
    return _correlate(np.ascontiguousarray(x), _weights()[name], side, stride, F(least))


def _upsample(x: NDArray) -> NDArray:
    return x.repeat(2, axis=0).repeat(2, axis=1)


@kernel
def _correlate(
    x: NDArray, weights: NDArray, side: int, stride: int, least: F
) -> NDArray:
    """Convolve by matrix products, over strips of patches that fit in the cache."""
    height, width, depth = x.shape
    pad, span = (side - 1) // 2, side * depth
    padded = np.zeros((height + 2 * pad, (width + 2 * pad) * depth), F)
    for y in range(height):
        _copy(x[y].ravel(), padded[y + pad, pad * depth :], width * depth)
    rows = (height + 2 * pad - side) // stride + 1
    columns = (width + 2 * pad - side) // stride + 1
    out = np.empty((rows * columns, weights.shape[1]), F)
    patches, bias = np.empty((min(288, len(out)), side * span), F), weights[-1]
    for start in range(0, len(out), len(patches)):
        strip = out[start : start + len(patches)]
        for i in range(len(strip)):
            y, left = divmod(start + i, columns)
            for k in range(side):
                source = padded[y * stride + k, left * stride * depth :]
                _copy(source, patches[i, k * span :], span)
        np.dot(patches[: len(strip)], weights[:-1], strip)
        for i in range(len(strip)):
            for k in range(len(bias)):
                strip[i, k] = max(strip[i, k] + bias[k], least)
    return out.reshape(rows, columns, -1)


@inline
def _copy(source: NDArray, target: NDArray, n: int) -> None:
    for i in range(np.uintp(n)):
        target[i] = source[i]
