"""A small U-Net that estimates the geometry map of the object in a photo.

``training/network.py`` learns its weights from simulated photos of random solids.
"""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from skviews._image.unet import Network
from skviews._rendering.geometry_map import (
    EDGE,
    EDGE_COS,
    MASK,
    N_CHANNELS,
    NORMAL_X,
)

F = np.float32

#: The side of the photos that it learnt from.
SIZE = 96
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
NETWORK = Network(LAYERS, Path(__file__).with_suffix(".npz"))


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
    out = NETWORK(normalize(pixels))
    geometry = out[..., :N_CHANNELS].copy()
    for share, first in ((MASK, NORMAL_X), (EDGE, EDGE_COS)):
        geometry[..., share] = expit(out[..., share])
        geometry[..., first] *= geometry[..., share]
        geometry[..., first + 1] *= geometry[..., share]
    return geometry, np.exp(out[..., -1])
