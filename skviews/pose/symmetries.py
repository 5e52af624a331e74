"""The rotations that leave a shape looking the same.

Candidates come from the shape's axes of inertia and its outermost vertices. Each is
tried by rendering, so hidden faces and the triangulation do not matter, and colours do.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from skviews._rendering.shapes import BACKGROUND, Shape, render
from skviews.geometry import make_poses

#: The side of the renders that are compared. A detail under about 1% of the shape's
#: diameter does not break a symmetry.
SIZE = 200
DISTANCE = 20.0
#: A continuous symmetry is listed in this many steps.
N_STEPS = 120
#: The highest order that is sought about an axis, and the most rotations listed.
MAX_ORDER, MAX_ROTATIONS = 60, 2 * N_STEPS
#: Rotations closer than 2 degrees are one: this is the trace of their quotient.
SAME = 1 + 2 * np.cos(np.radians(2))


class Symmetries(NamedTuple):
    """A group of rotations about the origin."""

    #: ``(k, 3, 3)``, the identity first.
    rotations: NDArray
    #: The axes about which any angle will do: none, one, or three for a ball.
    axes: NDArray

    def canonical(self, rotation: NDArray, reference: NDArray) -> NDArray:
        """Give the rotation that looks like this one and is nearest to `reference`."""
        if len(self.axes) > 1:
            return reference
        options = reference.T @ rotation @ self.rotations
        best = options[np.einsum("kii->k", options).argmax()]
        for axis in self.axes:
            quaternion = Rotation.from_matrix(best).as_quat()
            twist = 2 * np.arctan2(quaternion[:3] @ axis, quaternion[3])
            best = best @ _about(axis, -twist)
        return reference @ best


def find_symmetries(shape: Shape) -> Symmetries:
    """Find the symmetries of a shape whose surface's centroid is the origin."""
    is_symmetry = _tester(shape, shape)
    moments, axes = _inertia(shape)
    free = [a for a in axes if all(is_symmetry(_about(a, t)) for t in (1.0, 2.6, 0.37))]
    if len(free) > 1:
        sample = Rotation.create_group("I")
        return Symmetries((sample * sample[0].inv()).as_matrix(), np.eye(3))
    group = np.eye(3)[None]
    if free:
        group = _about(free[0], np.arange(N_STEPS)[:, None] * 2 * np.pi / N_STEPS)
        flip = _about(axes[abs(axes @ free[0]).argmin()], np.pi)
        group = np.concatenate([group, group @ flip]) if is_symmetry(flip) else group
        return Symmetries(group, np.array(free))
    for candidate in _candidates(shape, moments, axes):
        group = _generated(group, candidate, is_symmetry)
    return Symmetries(group, np.empty((0, 3)))


def find_twins(shapes: Sequence[Shape], first_new: int = 0) -> list[tuple[int, int]]:
    """List the pairs of shapes that look the same, once one of them is rotated.

    Shapes before `first_new` are not compared with one another.
    """
    moments, axes = zip(*map(_inertia, shapes), strict=True)
    half_turns = Rotation.create_group("D2").as_matrix()
    pairs = []
    for i, j in sorted(KDTree(moments).query_pairs(1e-4)):
        if j < first_new:
            continue
        is_alike = _tester(shapes[i], shapes[j])
        if is_alike(np.eye(3)) or any(map(is_alike, axes[i].T @ half_turns @ axes[j])):
            pairs.append((i, j))
    return pairs


def surface_moments(vertices: NDArray, faces: NDArray) -> tuple[NDArray, NDArray]:
    """Give a surface's centroid, and its second moments about the origin."""
    corners = np.asarray(vertices, np.float64)[faces]
    sides = corners[:, 1:] - corners[:, :1]
    areas = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1)
    areas /= areas.sum()
    # The midpoints of the sides integrate a quadratic over a triangle exactly.
    middles = ((corners + np.roll(corners, 1, axis=1)) / 2).reshape(-1, 3)
    weighted = middles * np.repeat(areas / 3, 3)[:, None]
    return weighted.sum(axis=0), weighted.T @ middles


def _inertia(shape: Shape) -> tuple[NDArray, NDArray]:
    moments, axes = np.linalg.eigh(surface_moments(shape.vertices, shape.faces)[1])
    return moments, axes.T * np.linalg.det(axes)


def _about(axis: NDArray, angle: float | NDArray) -> NDArray:
    return Rotation.from_rotvec(axis * angle).as_matrix()


def _tester(shape: Shape, other: Shape) -> Callable[[NDArray], bool]:
    """Give a function that tells whether a rotation makes `other` look like `shape`."""
    focal, middle = 0.49 * SIZE * DISTANCE, (SIZE - 1) / 2
    intrinsics = np.array([focal, focal, middle, middle])
    # Twelve views from all round, of which none is special to a CAD model.
    views = (Rotation.create_group("T") * Rotation.from_rotvec([0.3, 0.2, 0.1])).inv()
    views = (Rotation.from_rotvec([0.5, 0.2, 0]) * views).as_matrix()

    def draw(shape: Shape, rotation: NDArray) -> NDArray:
        pose = make_poses(rotation, [0, 0, DISTANCE])
        faces, inverse_depth, _ = render(shape, pose, intrinsics, SIZE, SIZE)
        depth = (inverse_depth * DISTANCE - 0.9) * focal * (faces != BACKGROUND)
        # A tenth of a colour's range counts as much as a pixel of depth.
        colors = 10 * shape.colors.take(faces, axis=0)
        colors[faces == BACKGROUND] = 0
        return np.dstack([depth.astype(np.float32), colors])

    block = np.ones((3, 3), np.uint8)
    bounds = [
        (cv2.erode(each, block) - 1, cv2.dilate(each, block) + 1)
        for each in (draw(shape, view) for view in views)
    ]

    def is_symmetry(rotation: NDArray) -> bool:
        for view, (low, high) in zip(views, bounds, strict=True):
            is_changed = cv2.inRange(draw(other, view @ rotation), low, high) == 0
            # Slivers and cracks flicker, so a change must be two pixels wide.
            if cv2.erode(is_changed.view(np.uint8), block[:2, :2]).any():
                return False
        return True

    return is_symmetry


def _candidates(shape: Shape, moments: NDArray, axes: NDArray) -> Iterator[NDArray]:
    for k, axis in enumerate(axes):
        low, high = np.delete(moments, k)
        # Only equal moments across an axis allow an order above two.
        highest = MAX_ORDER if high < 1.02 * low else 2
        yield from _about(axis, 2 * np.pi / np.arange(highest, 1, -1)[:, None])
    if (moments[1:] < 1.02 * moments[:-1]).any():  # Then the axes above are arbitrary.
        yield from _about(np.eye(3), np.pi)
        yield from _vertex_candidates(np.unique(shape.vertices, axis=0))


def _vertex_candidates(vertices: NDArray) -> Iterator[NDArray]:
    """Yield rotations that take two outlying vertices to two just like them."""
    radii = np.linalg.norm(vertices, axis=1)
    first = vertices[radii.argmax()]
    second = vertices[np.linalg.norm(np.cross(vertices, first), axis=1).argmax()]
    like_first, like_second = (
        vertices[abs(radii - np.linalg.norm(each)) < 1e-3] for each in (first, second)
    )
    like_first = like_first[:: 1 + len(like_first) // 1000]
    pairs = np.argwhere(abs(like_first @ like_second.T - first @ second) < 1e-3)
    for i, j in pairs[:: 1 + len(pairs) // MAX_ROTATIONS]:
        turn = Rotation.align_vectors([like_first[i], like_second[j]], [first, second])
        yield turn[0].as_matrix()


def _contains(group: NDArray, rotation: NDArray) -> bool:
    return bool((group.reshape(-1, 9) @ rotation.ravel()).max() > SAME)


def _generated(
    group: NDArray, rotation: NDArray, is_symmetry: Callable[[NDArray], bool]
) -> NDArray:
    """Give the group with one more generator, if all that this adds is a symmetry."""
    larger, waiting = group, [rotation]
    while waiting:
        new = waiting.pop(0)
        if _contains(larger, new):
            continue
        if len(larger) >= MAX_ROTATIONS or not is_symmetry(new):
            return group
        larger = np.concatenate([larger, group @ new])
        waiting.extend([new @ rotation, *(new @ group)])
    return larger
