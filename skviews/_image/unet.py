"""A small U-Net (Ronneberger et al., 2015), run by matrix products."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import inline, kernel

F = np.float32

#: The sides of its input are multiples of this.
BLOCK = 16


@dataclass(frozen=True)
class Network:
    """The layers of `u_net`, and the file of their weights."""

    #: The convolutions: channels in and out, the kernel's side, and the stride.
    layers: dict[str, tuple[int, int, int, int]]
    path: Path

    def __call__(self, x: NDArray) -> NDArray:
        """Map float32 ``(h, w, inputs)`` to ``(h, w, outputs)``."""
        blocks = u_net(x, self._convolve, _upsample)
        blocks = blocks.reshape(*blocks.shape[:2], 2, -1)
        return blocks.swapaxes(1, 2).reshape(*x.shape[:2], -1)

    @cached_property
    def weights(self) -> dict[str, NDArray]:
        """Each layer's ``(side * side * inputs + 1, outputs)``, the bias last."""
        with np.load(self.path) as saved:
            return {name: saved[name].astype(F) for name in self.layers}

    def _convolve(self, name: str, x: NDArray) -> NDArray:
        _, _, side, stride = self.layers[name]
        least = F(-np.inf if name == "head" else 0)
        x = np.ascontiguousarray(x)
        return _correlate(x, self.weights[name], side, stride, least)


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


def _upsample(x: NDArray) -> NDArray:
    return x.repeat(2, axis=1).repeat(2, axis=0)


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
