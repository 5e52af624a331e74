"""A small U-Net that estimates the geometry map of the object in a photo.

``training/network.py`` learns its weights from simulated photos of random solids.
"""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from skviews._rendering.geometry_map import (
    EDGE,
    EDGE_COS,
    MASK,
    N_CHANNELS,
    NORMAL_X,
)
from skviews.detection.unet import UNet, local_contrast

F = np.float32

#: The side of the photos that it learnt from.
SIZE = 96
#: It predicts a map's channels, and then the log of its error in the normals, for each
#: pixel of a 2 x 2 block.
N_OUTPUTS = N_CHANNELS + 1
NETWORK = UNet("network", 6, (32, 64, 96, 128), 2, 48, 4 * N_OUTPUTS)


def normalize(pixels: NDArray) -> NDArray:
    """Give the network's input: standardised colour, and its local contrast."""
    color = pixels.astype(F) / F(255)
    mean, spread = (each.ravel().astype(F) for each in cv2.meanStdDev(color))
    standard = (color - mean) / (spread.mean() + F(0.03))
    return np.dstack([standard, local_contrast(color)])


def estimate_geometry(pixels: NDArray) -> tuple[NDArray, NDArray]:
    """Give the geometry map of RGB uint8 pixels, and its normals' expected error."""
    blocks = NETWORK(normalize(pixels))
    blocks = blocks.reshape(*blocks.shape[:2], 2, 2, N_OUTPUTS)
    out = blocks.swapaxes(1, 2).reshape(*pixels.shape[:2], N_OUTPUTS)
    geometry = out[..., :N_CHANNELS].copy()
    for share, first in ((MASK, NORMAL_X), (EDGE, EDGE_COS)):
        geometry[..., share] = expit(out[..., share])
        geometry[..., first] *= geometry[..., share]
        geometry[..., first + 1] *= geometry[..., share]
    return geometry, np.exp(out[..., -1])
