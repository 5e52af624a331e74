"""Two basis views, and the views that their linear combinations synthesise."""

import math
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skviews._core.viewpoints import angle_between, check_viewpoints
from skviews._image.background import Background
from skviews._io.sources import check_picture
from skviews.lcv._coefficients import (
    check_coefficients,
    design_matrix,
    to_complex,
    to_real,
)
from skviews.lcv._constraints import Affine, Rigid
from skviews.lcv._correspondence.baseline import MAX_BASELINE, Baseline
from skviews.lcv._correspondence.landmarks import (
    MIN_LANDMARKS,
    check_landmarks,
    check_pair,
    shared,
)
from skviews.lcv._correspondence.mesh import Correspondence, correspond
from skviews.lcv._images.grid import Grid, to_pixels, to_points, to_xy
from skviews.lcv._images.picture import Picture, grey_planes
from skviews.lcv._images.pyramid import Pyramid, Views
from skviews.lcv._inputs import check_masks
from skviews.lcv._warp import trace_sources

#: The least radius, in cells, of a view that is synthesised only to be described.
HALFWAY_RADIUS = 16


class Drawing(NamedTuple):
    """Both basis views, warped onto the n pixels of a grid that the template covers."""

    #: ``(n,)`` flat indices of the pixels.
    pixels: NDArray
    #: ``(4, n)``: the x', y', x'', y'' that each comes from.
    sources: NDArray
    #: ``(c + 1, n)`` each: colour times coverage, then coverage.
    first: NDArray
    second: NDArray
    #: The second view's share of the blend, w''.
    weight: float

    def planes(self, grid: Grid) -> NDArray:
        """Give the blend as ``(c + 1, h, w)`` planes, coverage last."""
        planes = np.zeros((len(self.first), *grid.shape), np.float32)
        blend = self.first + self.weight * (self.second - self.first)
        planes.reshape(len(blend), -1)[:, self.pixels] = blend
        return planes


class ViewPair:
    """Two basis views of an object, their landmarks and their triangles.

    Ten coefficients a0..a4, b0..b4 carry a point seen at (x', y') and (x'', y'') to::

        x = a0 + a1 x' + a2 y' + a3 x'' + a4 y''
        y = b0 + b1 x' + b2 y' + b3 x'' + b4 y''

    where all coordinates are in pixels from the picture's centre, with y down.

    Parameters
    ----------
    first, second : array-like of shape (h, w) or (h, w, c)
        The basis views.
    landmarks : array-like of shape (2, k, 2), default=None
        Pixel (x, y) of the same k points in both views, NaN where hidden; five or more
        must show in both. By default they are found.
    viewpoints : array-like of shape (2, 2) or (2,), default=None
        Where the views were seen from, which narrows the search for landmarks.
    masks : array-like of shape (2, h, w), default=None
        The object's pixels. By default they are found.
    background : {"auto", "white", "black"}, float or RGB triple, default="auto"
        The ground behind the object.

    Attributes
    ----------
    images : ndarray of shape (2, h, w) or (2, h, w, c)
        The basis views.
    landmarks : ndarray of shape (2, k, 2)
        The landmarks, as given or found.
    vertices : ndarray of shape (2, m, 2)
        The landmarks that show in both views, then any points added on the outline.
    triangles : ndarray of shape (n_triangles, 3)
        Indices into `vertices`.
    viewpoints : ndarray of shape (2, 2) or None
        The viewpoints of the basis views.

    Examples
    --------
    >>> import numpy as np
    >>> from skviews.datasets import make_chair_meshes, render_views
    >>> from skviews.lcv import ViewPair
    >>> chair = make_chair_meshes(1, random_state=0)
    >>> views = render_views(chair, [[20, 20], [30, 20], [40, 20]], 128, "software")
    >>> pair = ViewPair(views.images[0], views.images[2])
    >>> halfway = pair.synthesize(pair.solve(pair.landmarks.mean(axis=0)))
    >>> bool(np.corrcoef(halfway.ravel(), views.images[1].ravel())[0, 1] > 0.9)
    True
    """

    def __init__(
        self,
        first: ArrayLike,
        second: ArrayLike,
        landmarks: ArrayLike | None = None,
        *,
        viewpoints: ArrayLike | None = None,
        masks: ArrayLike | None = None,
        background: Background = "auto",
    ) -> None:
        images = check_picture(first, "first"), check_picture(second, "second")
        if images[0].shape != images[1].shape:
            raise ValueError(
                f"The basis views differ in shape: "
                f"{images[0].shape} and {images[1].shape}."
            )
        size = images[0].shape[:2]
        regions = (None, None) if masks is None else check_masks(masks, 2, size)
        views = (
            Pyramid(Picture(images[0], background, regions[0])),
            Pyramid(Picture(images[1], background, regions[1])),
        )
        baseline = Baseline()
        if viewpoints is not None:
            angles = check_viewpoints(viewpoints, 2)
            if angle_between(*angles) > MAX_BASELINE:
                raise ValueError(f"viewpoints lie over {MAX_BASELINE:g} degrees apart.")
            baseline = Baseline(angles, turntable=angles[0, 1] == angles[1, 1])
        if landmarks is not None:
            landmarks = check_landmarks(landmarks, size, ["the pair"] * 2)
            check_pair(landmarks, "the pair")
        self._assemble(
            views, baseline, landmarks, correspond(views, baseline, landmarks)
        )

    @classmethod
    def _of(
        cls,
        views: Views,
        baseline: Baseline,
        landmarks: NDArray | None,
        correspondence: Correspondence,
    ) -> Self:
        """Make a pair from checked parts."""
        pair = cls.__new__(cls)
        pair._assemble(views, baseline, landmarks, correspondence)
        return pair

    def _assemble(
        self,
        views: Views,
        baseline: Baseline,
        landmarks: NDArray | None,
        correspondence: Correspondence,
    ) -> None:
        self._views, self._baseline, self._given = views, baseline, landmarks
        self._grid = views[0].picture.grid
        self._correspondence = found = correspondence
        self._rectification = found.rectification
        self._rigid = Rigid(found.rectification, baseline.half_angle)
        self._radius = views[0].radius + views[1].radius  # Twice their mean RMS radius.
        self._design = design_matrix(found.vertices)
        self._sources = np.ascontiguousarray(self._design[:, 1:])
        self.triangles = found.triangles
        self.viewpoints = baseline.viewpoints

    @property
    def _is_single(self) -> bool:
        return self._views[0] is self._views[1]

    @property
    def images(self) -> NDArray:
        return drop_grey_axis(np.stack([view.picture.pixels for view in self._views]))

    @cached_property
    def vertices(self) -> NDArray:
        return to_pixels(self._correspondence.vertices, self._grid.shape)

    @property
    def landmarks(self) -> NDArray:
        return self.vertices if self._given is None else self._given

    def solve(self, target_landmarks: ArrayLike) -> NDArray:
        """Find the coefficients that best carry the landmarks to given places.

        Parameters
        ----------
        target_landmarks : array-like of shape (k, 2)
            Pixel (x, y) of each landmark in the target, NaN where hidden.

        Returns
        -------
        ndarray of shape (10,)
            The least-squares coefficients; of several such, the smallest.
        """
        target = np.asarray(target_landmarks, dtype=np.float64)
        if target.shape != self.landmarks.shape[1:]:
            raise ValueError(
                f"target_landmarks must have the shape {self.landmarks.shape[1:]} of "
                f"one view's landmarks; got {target.shape}."
            )
        views = np.concatenate([self.landmarks, target[None]])
        points = to_points(views[:, shared(views)], self._grid.shape)
        if points.shape[1] < MIN_LANDMARKS:
            raise ValueError(
                f"Only {points.shape[1]} landmarks show in the target and both basis "
                f"views; at least {MIN_LANDMARKS} must."
            )
        design = design_matrix(points[:2])
        return to_real(np.linalg.lstsq(design, points[2], rcond=1e-6)[0])

    def weights(self, coefficients: ArrayLike) -> tuple[float, float]:
        """Give the shares w' and w'' of the two views in the blend.

        Each view's share is its part in placing points along the epipolar lines, so a
        basis view, however it is shifted, scaled or rolled, is drawn from itself alone.

        Parameters
        ----------
        coefficients : array-like of shape (10,)
            a0..a4, b0..b4.

        Returns
        -------
        tuple of two floats
            In 0..1, with a sum of 1.
        """
        second = self._weight(to_complex(check_coefficients(coefficients)))
        return 1 - second, second

    def synthesize(self, coefficients: ArrayLike) -> NDArray:
        """Warp the basis views by equation 1 and blend them by equation 2.

        Parameters
        ----------
        coefficients : array-like of shape (10,)
            a0..a4, b0..b4.

        Returns
        -------
        ndarray of shape (h, w) or (h, w, 3)
            Floats in 0..1: the object on the first view's ground.
        """
        planes = self._draw(
            check_coefficients(coefficients), self._grid, 0, grey=False
        ).planes(self._grid)
        return drop_grey_axis(composite(planes, self._views[0].ground))

    def _between(self, fraction: float) -> NDArray:
        """Give the coefficients of the view `fraction` of the way to the second."""
        if self._is_single:
            return Affine().coefficients(np.array([0, 1, 0, 0, 0, 1.0]))
        return self._rigid.between(fraction)

    def _turn(self, start: float, end: float) -> complex:
        """Give the factor by which upright pictures turn between two fractions.

        It is far from 1 near a pole, where a change of azimuth looks like a roll.
        """
        (first, second), _ = self._rectification.similarity_at(np.array([start, end]))
        return complex(second / first / abs(second / first))

    def _halfway(self) -> Pyramid:
        """Synthesise, whole, what both views agree lies halfway between them."""
        ground = self._views[0].ground
        level = int(math.log2(max(1, self._radius / HALFWAY_RADIUS / 2)))
        diagonal = 1.5 * max(self._grid.shape) * (1 + 1j)
        grid = Grid.covering(-diagonal / 2, diagonal, 2**level)
        drawing = self._draw(self._between(0.5), grid, level, grey=False)
        planes = drawing.planes(grid)
        agreed = np.minimum(drawing.first[-1], drawing.second[-1])
        mask = np.zeros(grid.shape, np.float32)
        mask.flat[drawing.pixels] = agreed
        return Pyramid(
            Picture(composite(planes, ground), ground.clip(0, 1).tolist(), mask)
        )

    def _draw(
        self, coefficients: NDArray, grid: Grid, level: int, *, grey: bool
    ) -> Drawing:
        """Warp one `level` of the views' pyramids onto `grid`."""
        joined = to_complex(coefficients)
        cells = grid.cells((self._design @ to_xy(joined)).view(np.complex128)[:, 0])
        pixels, sources = trace_sources(
            cells, self._sources, self.triangles, *grid.shape
        )
        first = self._views[0].level(level).sample(sources[0], sources[1])
        second = self._views[1].level(level).sample(sources[2], sources[3])
        if grey and len(first) > 2:
            first, second = (
                np.vstack([grey_planes(v[:-1]), v[-1]]) for v in (first, second)
            )
        return Drawing(pixels, sources, first, second, self._weight(joined))

    def _weight(self, coefficients: NDArray) -> float:
        _, first, _, second, _ = (coefficients @ self._rectification.inverse).tolist()
        share = (second / (first + second)).real if first + second else 0.5
        return min(share, 1.0) if share > 0 else 0.0

    def _weight_gradient(self, coefficients: NDArray) -> NDArray:
        """Give the ``(10,)`` derivative of w''."""
        joined = to_complex(coefficients)
        if not 0 < self._weight(joined) < 1:
            return np.zeros(10)
        to_first, to_second = self._rectification.inverse[:, 1::2].T
        first, second = joined @ to_first, joined @ to_second
        slope = (first * to_second - second * to_first) / ((first + second) ** 2 or 1)
        return to_real(slope.conj())


def composite(planes: NDArray, ground: NDArray) -> NDArray:
    """Lay ``(c + 1, h, w)`` planes on a ``(c,)`` ground, giving ``(h, w, c)``."""
    layers = np.moveaxis(planes, 0, -1)
    return layers[..., :-1] + (1 - layers[..., -1:]) * ground


def drop_grey_axis(pictures: NDArray) -> NDArray:
    """Give grey ``(..., 1)`` pictures without their last axis."""
    return pictures[..., 0] if pictures.shape[-1] == 1 else pictures
