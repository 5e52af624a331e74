"""Gaussian priors on the coefficients, learnt from views of a 3-D shape."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skviews.geometry import (
    Camera,
    make_poses,
    rotation_from_viewpoint,
    transform_points,
)
from skviews.lcv._checks import check_coefficients
from skviews.lcv._geometry import (
    Basis,
    Rectification,
    rectifying_matrix,
    similarity_at,
    to_real,
)
from skviews.lcv._pair import ViewPair

#: The prior's assumptions. The standard deviation of a view's tilt off the baseline, as
#: a share of the baseline's length:
TILT_ON_SPHERE, TILT_ON_TURNTABLE = 0.25, 0.08
#: That of its log scale, its roll in radians, and its shift in radii:
ZOOM_STD, ROLL_STD, SHIFT_STD = 0.12, 0.05, 0.06
#: The camera of the training views, six radii from the shape.
DISTANCE = 6
CAMERA = Camera(np.diag([DISTANCE, DISTANCE, 1]))
N_VIEWS, N_POINTS = 128, 200


class LCVPrior:
    """Independent Gaussian priors on the coefficients a0..a4, b0..b4.

    A prior given by its `mean` and `std` is used as it is for every pair of views. One
    learnt by :meth:`from_mesh` is learnt again for each pair's own baseline and axis.

    Parameters
    ----------
    mean, std : array-like of shape (10,)
        In the order a0..a4, b0..b4. Only a0 and b0 are in pixels.

    References
    ----------
    Zografos and Buxton, "A Bayesian approach to 3D object recognition using linear
    combination of 2D views", VISAPP 2008, section 2.

    Examples
    --------
    >>> import trimesh
    >>> from skviews.lcv import LCVPrior
    >>> prior = LCVPrior.from_mesh(trimesh.creation.icosphere(), baseline=40)
    >>> prior.mean[[1, 3, 7, 9]].round(1)  # a1, a3, b2, b4
    array([0.5, 0.5, 0.5, 0.5])
    >>> bool(prior.std[1] > 5 * prior.std[2])  # a1 changes with the view, a2 hardly
    True
    """

    def __init__(self, mean: ArrayLike, std: ArrayLike) -> None:
        self.mean = check_coefficients(mean, "mean")
        self.std = check_coefficients(std, "std")
        if (self.std <= 0).any():
            raise ValueError(f"std must be positive; got {self.std}.")
        self.shape: Shape | None = None

    def __repr__(self) -> str:
        mean, std = np.round([self.mean, self.std], 3).tolist()
        return f"LCVPrior({mean=}, {std=})"

    @classmethod
    def from_mesh(
        cls, mesh: Any, *, baseline: float = 40.0, axis: float = 0.0, size: int = 128
    ) -> Self:
        """Learn how the coefficients vary between two views of a mesh.

        Parameters
        ----------
        mesh : trimesh.Trimesh or array-like of shape (n, 3)
            A mesh or its vertices, with +Y up.
        baseline : float, default=40
            The angle between the basis views, in degrees.
        axis : float, default=0
            The lean of the axis of the turn in the pictures, in degrees
            counter-clockwise from the vertical.
        size : int, default=128
            The width of the object in the pictures, in pixels.

        Returns
        -------
        LCVPrior
            Its `mean` and `std` are those for this baseline, axis and size.
        """
        if not 0 < baseline < 180:
            raise ValueError(
                f"baseline must lie between 0 and 180 degrees; got {baseline}."
            )
        if not size > 0:
            raise ValueError(f"size must be positive; got {size}.")
        shape = _make_shape(getattr(mesh, "vertices", mesh))
        axes = np.full(2, np.exp(-1j * math.radians(axis)))
        frames = Rectification(axes, np.zeros(2, complex))
        prior = cls(*_moments(shape, baseline, TILT_ON_TURNTABLE, frames, size / 2))
        prior.shape = shape
        return prior

    def for_pair(self, pair: ViewPair) -> "LCVPrior":
        """Give the prior that applies to one pair of views.

        Parameters
        ----------
        pair : ViewPair
            The basis views.

        Returns
        -------
        LCVPrior
            Learnt for the pair if this prior comes from a mesh, and otherwise this one.
        """
        if self.shape is None:
            return self
        return LCVPrior(*prior_moments(self, pair.basis))


@dataclass(frozen=True, eq=False)
class Shape:
    """``(k, 3)`` points of a solid, centred and inside the unit sphere."""

    points: NDArray


def _make_shape(vertices: ArrayLike) -> Shape:
    points = np.asarray(vertices, dtype=np.float64)
    if points.ndim != 2 or points.shape[1] != 3 or not np.isfinite(points).all():
        raise ValueError("mesh must be a mesh, or its finite (n, 3) vertices.")
    if len(points) > N_POINTS:
        points = np.random.default_rng(0).choice(points, N_POINTS, replace=False)
    if len(points) < 4 or np.linalg.matrix_rank(points - points[0], rtol=1e-6) < 3:
        raise ValueError("mesh is flat or empty; a prior is learnt from a solid.")
    points = points - (points.min(axis=0) + points.max(axis=0)) / 2
    return Shape(points / np.linalg.norm(points, axis=1).max())


_CUBE = np.indices((2, 2, 2)).reshape(3, -1).T * 2.0 - 1
#: A box with a smaller box on top.
BUILT_IN_SHAPE = _make_shape(np.vstack([_CUBE * (3, 1, 2), _CUBE * 1.5 + (0, 2.5, 0)]))


def prior_moments(prior: LCVPrior | str, basis: Basis) -> tuple[NDArray, NDArray]:
    """Give the mean and std of a prior, or of "auto", for one pair of views."""
    if isinstance(prior, str):
        shape = BUILT_IN_SHAPE
    elif prior.shape is None:
        return prior.mean, prior.std
    else:
        shape = prior.shape
    tilt = TILT_ON_TURNTABLE if basis.baseline.turntable else TILT_ON_SPHERE
    angle = max(round(2 * math.degrees(basis.baseline.half_angle), 1), 0.1)
    return _moments(shape, angle, tilt, basis.rectification, basis.size)


def _moments(
    shape: Shape, baseline: float, tilt: float, frames: Rectification, radius: float
) -> tuple[NDArray, NDArray]:
    """Give the mean and std of the training views' coefficients in a pair's frames."""
    fractions, rectified = _training_views(shape, baseline, tilt)
    axes, origins = similarity_at(frames, fractions)
    placed = rectified * axes[:, None]
    placed[:, 0] = placed[:, 0] * radius + origins
    samples = to_real(placed @ rectifying_matrix(frames))
    return samples.mean(axis=0), samples.std(axis=0)


@lru_cache(maxsize=1024)
def _training_views(
    shape: Shape, baseline: float, tilt: float
) -> tuple[NDArray, NDArray]:
    """Solve for the rectified coefficients of views between two basis views.

    Return how far along the baseline each view lies, and its ``(5,)`` coefficients.
    """
    fractions = (np.arange(N_VIEWS) + 0.5) / N_VIEWS
    # Antithetic draws, so that the means carry no sampling error.
    normal = np.random.default_rng(0).normal(size=(5, N_VIEWS // 2))
    off, zoom, roll, x, y = normal.repeat(2, axis=1) * np.tile([1, -1], N_VIEWS // 2)
    between = baseline * np.column_stack([fractions - 0.5, tilt * off])
    first, second = _project(shape, np.array([[-baseline / 2, 0], [baseline / 2, 0]]))
    targets = (
        _project(shape, between)
        * np.exp(ZOOM_STD * zoom + 1j * ROLL_STD * roll)[:, None]
    )
    targets += SHIFT_STD * (x + 1j * y)[:, None]

    # The two views agree in v, so their rows share one coefficient equally.
    rows = (first.imag + second.imag) / 2
    design = np.column_stack([np.ones(len(rows)), first.real, rows, second.real])
    solved = targets @ np.linalg.pinv(design).T
    return fractions, solved[:, [0, 1, 2, 3, 2]] * (1, 1, 0.5, 1, 0.5)


def _project(shape: Shape, viewpoints: NDArray) -> NDArray:
    """Give the ``(n, k)`` complex pictures of the points, each centred in its frame."""
    poses = make_poses(rotation_from_viewpoint(viewpoints), [0, 0, DISTANCE])
    views = CAMERA.project(transform_points(poses, shape.points)).mT
    views -= (views.min(axis=2, keepdims=True) + views.max(axis=2, keepdims=True)) / 2
    return views[:, 0] + 1j * views[:, 1]
