"""The space in which the cells of a scene are compared with templates.

A network embeds every cell of a scene. A template is embedded from its circular
harmonics, each on its own, so that a roll remains a change of phase.
``training/scan.py`` learns both by contrast.
"""

from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from skviews._rendering.shapes import Shape
from skviews.detection import descriptor
from skviews.detection.clutter import views
from skviews.detection.descriptor import REACH, Frame
from skviews.detection.gradients import gradient_map
from skviews.detection.templates import render_view
from skviews.detection.unet import UNet

F = np.float32

N_HARMONICS, N_TERMS, N_COLOR_RINGS = 10, 10, 4
#: For each cell: the log odds that an object's visible part is centred near it; the
#: offset to the whole object's centroid, in cells; the log of its RMS radius over
#: `RADIUS`; and its embedding.
OBJECTNESS, OFFSET, LOG_RADIUS, EMBEDDING = 0, slice(1, 3), 3, slice(4, None)
NETWORK = UNet("scan", 6, (16, 48, 112, 160), 8, 192, 4 + 2 * N_HARMONICS * N_TERMS)
#: The RMS radius, in pixels, at which the network sees an object.
RADIUS = 11.0
#: The side of the picture from which a template's harmonics are taken.
SIZE = 64
#: What stands in for the pixels beyond a scene's frame, as RGBA.
OUTSIDE = 115, 115, 115, 0
#: A template is e times as likely for this much more cosine.
TEMPERATURE = 0.05


def mesh_harmonics(
    shape: Shape, has_colors: bool, rotation: NDArray
) -> tuple[NDArray, NDArray]:
    """Give a mesh's harmonics, and its mask's centroid and RMS radius in radii."""
    geometry, pose, intrinsics = render_view(shape, rotation, SIZE)
    view = np.zeros((SIZE, SIZE, views.N_CHANNELS), F)
    if has_colors:
        view = views.mesh_view(shape, True, pose, intrinsics, SIZE)[0]
    harmonics, frame = _harmonics(geometry, view)
    place = np.array([*(frame.centroid - intrinsics[2:]), frame.radius])
    return harmonics, place * pose[2, 3] / intrinsics[0]


def photo_harmonics(image: NDArray, alpha: NDArray) -> tuple[NDArray, NDArray]:
    """Do the same for a square crop, in halves of its side from its middle."""
    image, alpha = (
        cv2.resize(each, (SIZE, SIZE), interpolation=cv2.INTER_AREA)
        for each in (image, alpha)
    )
    image = np.atleast_3d(image)
    view = views.photo_view(image, alpha)
    harmonics, frame = _harmonics(gradient_map(image, alpha), view)
    place = np.array([*(frame.centroid - (SIZE - 1) / 2), frame.radius])
    return harmonics, place * 2 / SIZE


def embed(harmonics: Any, weights: Mapping[str, Any], xp: Any = np) -> Any:
    """Map ``(n, N_HARMONICS, c)`` to unit ``(n, N_HARMONICS, 2 * N_TERMS)``.

    Complex terms are pairs of reals. `xp` is NumPy here, and PyTorch in training.
    """
    x = xp.stack([harmonics.real, harmonics.imag], -1).swapaxes(0, 1)
    x = x.reshape(*x.shape[:2], -1)
    a, b = weights["real"], weights["imaginary"]
    matrices = xp.stack([xp.stack([a, b], -1), xp.stack([-b, a], -1)], 2)
    terms = (x @ matrices.reshape(N_HARMONICS, -1, 2 * N_TERMS)).swapaxes(0, 1)
    terms = terms.reshape(-1, N_HARMONICS, N_TERMS, 2)
    # What no roll changes gives harmonic 0, and a gain for every other term.
    sizes = ((terms**2).sum(-1) + 0.01).reshape(len(terms), -1) ** 0.5
    hidden = xp.hstack([harmonics[:, 0].real, sizes])
    for name in ("first", "second", "third"):
        hidden = hidden @ weights[name][:-1] + weights[name][-1]
        hidden = hidden if name == "third" else hidden.clip(0)
    gains = 1 + xp.tanh(hidden[:, 2 * N_TERMS :]).reshape(len(terms), -1, N_TERMS, 1)
    rest = (terms[:, 1:] * gains).reshape(len(terms), -1)
    first = hidden[:, : 2 * N_TERMS] + harmonics[:, 0].real @ weights["direct"]
    rows = xp.hstack([first, rest])
    rows = rows / ((rows**2).sum(-1)[:, None] + 1e-6) ** 0.5
    return rows.reshape(-1, N_HARMONICS, 2 * N_TERMS)


def _harmonics(geometry: NDArray, view: NDArray) -> tuple[NDArray, Frame]:
    """Join a map's harmonics with those of a view's colours, ring by ring."""
    shape, frame = descriptor.describe(geometry)
    y, x = np.nonzero(view[..., views.HAS_COLOR])
    u, v = frame.to_rings @ (np.array([x, y]) - frame.centroid[:, None])
    places = (u + 1j * v).astype(np.complex64)
    radii = abs(places) + F(1e-6)
    rings = (radii * F(N_COLOR_RINGS / REACH) - F(0.5)).clip(0, N_COLOR_RINGS - 1)
    shares = (1 - abs(rings[:, None] - np.arange(N_COLOR_RINGS, dtype=F))).clip(0)
    values = shares[:, :, None] * view[y, x, None, : views.HAS_COLOR + 1]
    turns = np.vander(places.conj() / radii, N_HARMONICS, increasing=True)
    colors = turns.T @ values.reshape(len(y), 4 * N_COLOR_RINGS) * (3 / max(len(y), 1))
    return np.hstack([shape[:N_HARMONICS], colors], dtype=np.complex64), frame
