"""Small U-Nets (Ronneberger et al., 2015), whose weights ``training/`` learns."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import inline, kernel

F = np.float32

#: A network takes any picture whose sides are multiples of this.
BLOCK = 16
STRIDES = 2, 4, 8, BLOCK


@dataclass(frozen=True)
class UNet:
    """An encoder down to a stride of `BLOCK`, and a decoder back up to `stride`."""

    #: The weights are in this package's ``name.npz``.
    name: str
    n_inputs: int
    #: The channels at each of `STRIDES`.
    widths: tuple[int, int, int, int]
    stride: int
    #: The channels before the linear head, and after it.
    n_features: int
    n_outputs: int

    @cached_property
    def layers(self) -> dict[str, tuple[int, int, int, int]]:
        """The convolutions: channels in and out, the kernel's side, and the stride."""
        layers, depth = {}, self.n_inputs
        for level, width in zip(STRIDES, self.widths, strict=True):
            layers[f"down{level}"] = depth, width, 4 if level == 2 else 3, 2
            layers[f"encode{level}"], depth = (width, width, 3, 1), width
        for level in self._decoded:
            width = self.widths[STRIDES.index(level)]
            layers[f"decode{2 * level}"] = depth, depth, 3, 1
            layers[f"up{level}"], depth = (depth, width, 1, 1), width
        layers[f"decode{self.stride}"] = depth, self.n_features, 3, 1
        return layers | {"head": (self.n_features, self.n_outputs, 1, 1)}

    @cached_property
    def weights(self) -> dict[str, NDArray]:
        """Each layer's ``(side * side * inputs + 1, outputs)``, the bias last."""
        path = files(__package__) / f"{self.name}.npz"
        with path.open("rb") as file, np.load(file) as saved:
            return {name: saved[name].astype(F) for name in saved}

    def __call__(self, x: NDArray) -> NDArray:
        """Map ``(h, w, n_inputs)`` to ``(h / stride, w / stride, n_outputs)``."""
        return self.wire(x, self._convolve, _upsample)

    def wire(self, x: Any, convolve: Callable, upsample: Callable) -> Any:
        """Join the layers, for NumPy here and for PyTorch in training.

        ``convolve(name, x)`` includes the ReLU, except in the head, and
        ``upsample(x)`` doubles the size.
        """
        skips = {}
        for level in STRIDES:
            x = convolve(f"down{level}", x)
            x = skips[level] = x + convolve(f"encode{level}", x)
        for level in self._decoded:
            x = x + convolve(f"decode{2 * level}", x)
            x = skips[level] + upsample(convolve(f"up{level}", x))
        return convolve("head", convolve(f"decode{self.stride}", x))

    @property
    def _decoded(self) -> list[int]:
        return [level for level in STRIDES[-2::-1] if level >= self.stride]

    def _convolve(self, name: str, x: NDArray) -> NDArray:
        _, _, side, stride = self.layers[name]
        least = F(-np.inf if name == "head" else 0)
        x = np.ascontiguousarray(x)
        return _correlate(x, self.weights[name], side, stride, least)


def local_contrast(color: NDArray) -> NDArray:
    """Give the fine detail of float32 RGB in 0..1, against its strength nearby."""
    detail = cv2.log(color + F(0.08))
    detail -= cv2.GaussianBlur(detail, (9, 9), 2)
    energy = cv2.GaussianBlur(detail**2 @ np.full(3, 1 / 3, F), (13, 13), 3)
    detail /= np.sqrt(energy + F(0.015**2))[..., None]
    return detail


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
