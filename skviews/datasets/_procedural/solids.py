"""Simple closed solids, from which the chairs and the parts are put together."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from trimesh import Trimesh


class Solid(NamedTuple):
    """A mesh without the cost of building a `Trimesh`. Its faces wind outwards."""

    vertices: NDArray
    faces: NDArray

    def moved(self, x: float = 0, y: float = 0, z: float = 0) -> "Solid":
        return Solid(self.vertices + np.array([x, y, z]), self.faces)

    def turned(self, axis: str, degrees: float) -> "Solid":
        """Rotate about "x", "y" or "z", by the right-hand rule."""
        first, second = {"x": (1, 2), "y": (2, 0), "z": (0, 1)}[axis]
        plane = self.vertices[:, first] + 1j * self.vertices[:, second]
        plane *= np.exp(1j * np.radians(degrees))
        vertices = self.vertices.copy()
        vertices[:, first], vertices[:, second] = plane.real, plane.imag
        return Solid(vertices, self.faces)

    def mirrored(self) -> "Solid":
        """Swap left and right."""
        return Solid(self.vertices * [-1, 1, 1], self.faces[:, ::-1])

    def bent(self, radius: float) -> "Solid":
        """Wrap the x axis round an upright cylinder whose axis is at z = `radius`."""
        x, y, z = self.vertices.T
        angle, reach = x / radius, radius - z
        wrapped = reach * np.sin(angle), y, radius - reach * np.cos(angle)
        return Solid(np.column_stack(wrapped), self.faces)

    def to_mesh(self) -> Trimesh:
        return Trimesh(self.vertices, self.faces, process=False)


def join(*solids: Solid) -> Solid:
    """Gather solids into one. Where they overlap, their inner faces stay."""
    starts = np.cumsum([0] + [len(solid.vertices) for solid in solids])
    faces = [solid.faces + start for solid, start in zip(solids, starts, strict=False)]
    return Solid(np.vstack([solid.vertices for solid in solids]), np.vstack(faces))


def pair(solid: Solid) -> Solid:
    """Join a solid and its mirror image."""
    return join(solid, solid.mirrored())


def circle(radius: ArrayLike, n: int = 24, start: float = 0) -> NDArray:
    """Give ``(n, 2)`` points counter-clockwise, the first `start` of a step round."""
    angles = (np.arange(n) + start) * 2 * np.pi / n
    return np.transpose(np.multiply(radius, [np.cos(angles), np.sin(angles)]))


def rounded(corners: Iterable[ArrayLike], reach: float) -> NDArray:
    """Replace each inner corner of a path by a curve that starts `reach` from it."""
    points = np.array(list(corners), dtype=np.float64)
    t = np.linspace(0, 1, 5)[:, None]
    path = [points[:1]]
    for before, corner, after in zip(points, points[1:], points[2:], strict=False):
        back, on = (
            side * min(0.49, reach / np.linalg.norm(side))
            for side in (before - corner, after - corner)
        )
        path.append(corner + (1 - t) ** 2 * back + t**2 * on)
    return np.vstack([*path, points[-1:]])


def loft(rings: NDArray) -> Solid:
    """Skin and cap ``(m, n, 3)`` convex rings, each counter-clockwise from the next."""
    m, n, _ = rings.shape
    here = np.arange(m * n).reshape(m, n)
    beside = np.roll(here, -1, axis=1)
    triangles = (
        (here[:-1], beside[:-1], beside[1:]),
        (here[:-1], beside[1:], here[1:]),
        (here[0, :1].repeat(n - 2), here[0, 2:], here[0, 1:-1]),
        (here[-1, :1].repeat(n - 2), here[-1, 1:-1], here[-1, 2:]),
    )
    faces = np.vstack([np.stack(corners, -1).reshape(-1, 3) for corners in triangles])
    return Solid(rings.reshape(-1, 3), faces)


def tube(path: ArrayLike, radius: ArrayLike, sides: int = 8) -> Solid:
    """Sweep a polygon along ``(m, 3)`` points, with one radius or one for each."""
    points = np.asarray(path, dtype=np.float64)
    steps = _unit(np.diff(points, axis=0))
    tangents = _unit(np.vstack([steps[:1], steps[:-1] + steps[1:], steps[-1:]]))
    # Carrying one direction from each ring to the next keeps the tube from twisting.
    across = np.eye(3)[0 if abs(tangents[0, 0]) < 0.7 else 2]
    firsts = np.empty_like(tangents)
    for index, tangent in enumerate(tangents):
        firsts[index] = across = _unit(across - (across @ tangent) * tangent)
    planes = np.stack([firsts, np.cross(tangents, firsts)], axis=1)
    rings = circle(1, sides, start=0.5) @ planes
    return loft(points[:, None] + np.reshape(radius, (-1, 1, 1)) * rings)


def pad(
    width: float, height: float, depth: float, outline: float = 8, edge: float = 8
) -> Solid:
    """Make a board or cushion about the origin, with its sides along x, y and z.

    `outline` shapes its face and `edge` its section: 2 is round, 20 nearly square.
    """
    x = np.sin(np.linspace(-1.45, 1.45, 17))
    taper = (1 - abs(x) ** outline) ** (1 / outline)
    section = circle(1, 12, start=0.5)
    y, z = (section / np.linalg.norm(section, edge, axis=1, keepdims=True)).T
    rings = np.broadcast_arrays(x[:, None], np.outer(taper, y), np.outer(taper**0.5, z))
    return loft(np.stack(rings, axis=-1) * [width / 2, height / 2, depth / 2])


def _unit(vectors: NDArray) -> NDArray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
