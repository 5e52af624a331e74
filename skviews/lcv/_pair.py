"""Two basis views, and the views that their linear combinations synthesise."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skviews._core.compiled import kernel
from skviews._core.viewpoints import angle_between, check_viewpoints
from skviews._image.background import Background
from skviews._image.triangles import pixel_range, row_span, top_down
from skviews._io.sources import check_picture
from skviews.lcv._checks import (
    MIN_LANDMARKS,
    check_coefficients,
    check_landmarks,
    check_masks,
    check_pair,
    visible_in_all,
)
from skviews.lcv._correspondence import make_basis
from skviews.lcv._geometry import (
    MAX_BASELINE,
    Basis,
    design_matrix,
    make_baseline,
    to_complex,
    to_real,
    transfer_points,
)
from skviews.lcv._views import Grid, Raster, make_view, pixel_grid, view_level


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
        The background behind the object.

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

    basis: Basis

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
        baseline = make_baseline(None)
        if viewpoints is not None:
            angles = check_viewpoints(viewpoints, 2)
            if angle_between(*angles) > MAX_BASELINE:
                raise ValueError(f"viewpoints lie over {MAX_BASELINE:g} degrees apart.")
            baseline = make_baseline(angles, turntable=angles[0, 1] == angles[1, 1])
        if landmarks is not None:
            landmarks = check_landmarks(landmarks, size, ["the pair"] * 2)
            check_pair(landmarks, "the pair")
        views = tuple(map(make_view, images, [background] * 2, regions))
        self.basis = make_basis(views, baseline, landmarks)

    @property
    def images(self) -> NDArray:
        return drop_grey_axis(np.stack([view.pixels for view in self.basis.views]))

    @property
    def vertices(self) -> NDArray:
        origin = self._grid.origin
        points = self.basis.design[:, 1:].reshape(-1, 2, 2).swapaxes(0, 1)
        return points - (origin.real, origin.imag)

    @property
    def landmarks(self) -> NDArray:
        return self.vertices if self.basis.landmarks is None else self.basis.landmarks

    @property
    def triangles(self) -> NDArray:
        return self.basis.triangles

    @property
    def viewpoints(self) -> NDArray | None:
        return self.basis.baseline.viewpoints

    @property
    def _grid(self) -> Grid:
        return pixel_grid(self.basis.views[0].pixels.shape)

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
        points = views[:, visible_in_all(views)] @ (1, 1j) + self._grid.origin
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
        second = blend_weight(self.basis, check_coefficients(coefficients))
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
            Floats in 0..1: the object on the first view's background.
        """
        planes = draw(self.basis, check_coefficients(coefficients), self._grid)
        return drop_grey_axis(composite(planes, self.basis.views[0].ground))


def pair_from_basis(basis: Basis) -> ViewPair:
    """Wrap views whose correspondence is already known."""
    pair = ViewPair.__new__(ViewPair)
    pair.basis = basis
    return pair


class Synthesis(NamedTuple):
    """A synthesised view, at the n cells of a grid that its triangles cover."""

    #: ``(n,)`` flat indices of the cells.
    cells: NDArray
    #: ``(4, n)``: the x', y', x'', y'' that each comes from.
    sources: NDArray
    #: ``(2, c + 1, n)``: each basis view's premultiplied colour, then its alpha.
    warped: NDArray
    #: ``(c + 1, n)``: their blend.
    blended: NDArray


def blend_views(warped: NDArray, weight: float) -> NDArray:
    """Equation 2: give w' I' + w'' I'' of two warped views, where w'' is `weight`."""
    weights = np.array([1 - weight, weight], np.float32)
    return (weights @ warped.reshape(2, -1)).reshape(warped.shape[1:])


def blend_weight(basis: Basis, coefficients: NDArray) -> float:
    """Give w'': the second view's share in placing points along the epipolar lines."""
    _, first, _, second, _ = (to_complex(coefficients) @ basis.inverse).tolist()
    share = (second / (first + second)).real if first + second else 0.5
    return min(share, 1.0) if share > 0 else 0.0


def blend_weight_gradient(basis: Basis, coefficients: NDArray) -> NDArray:
    """Give the ``(10,)`` derivative of `blend_weight`."""
    to_views = basis.inverse[:, 1::2]
    first, second = (to_complex(coefficients) @ to_views).tolist()
    total = first + second
    if not (abs(total) > 1e-9 and 0 < (second / total).real < 1):
        return np.zeros(10)
    return to_real((to_views @ (-second / total**2, first / total**2)).conj())


def synthesize(
    basis: Basis, rasters: list[Raster], coefficients: NDArray, grid: Grid
) -> Synthesis:
    """Warp one pyramid level of each basis view onto `grid`, and blend them."""
    points = transfer_points(basis.design, coefficients)
    points -= (grid.origin.real, grid.origin.imag)
    points /= grid.step
    cells, sources = _rasterize(points, basis.design, basis.triangles, *grid.shape)
    warped = np.empty((2, len(rasters[0].planes), len(cells)), np.float32)
    for i, (planes, (origin, step, (_, width))) in enumerate(rasters):
        flat, xy = planes.reshape(len(planes), -1), sources[2 * i : 2 * i + 2]
        _interpolate(flat, width, origin, float(step), xy, warped[i])
    blended = blend_views(warped, blend_weight(basis, coefficients))
    return Synthesis(cells, sources, warped, blended)


def draw(
    basis: Basis, coefficients: NDArray, grid: Grid, level: int = 0, grey: bool = False
) -> NDArray:
    """Synthesise ``(c + 1, h, w)`` planes: premultiplied colour, then alpha."""
    rasters = [view_level(view, level, grey) for view in basis.views]
    synthesis = synthesize(basis, rasters, coefficients, grid)
    return scatter(synthesis.blended, synthesis.cells, grid)


def scatter(values: NDArray, cells: NDArray, grid: Grid) -> NDArray:
    """Write ``(c, n)`` values at n flat `cells` of otherwise empty planes."""
    planes = np.zeros((len(values), *grid.shape), np.float32)
    planes.reshape(len(values), -1)[:, cells] = values
    return planes


def composite(planes: NDArray, ground: NDArray) -> NDArray:
    """Lay ``(c + 1, h, w)`` planes on a ``(c,)`` background, giving ``(h, w, c)``."""
    layers = np.moveaxis(planes, 0, -1)
    return layers[..., :-1] + (1 - layers[..., -1:]) * ground


def drop_grey_axis(pictures: NDArray) -> NDArray:
    """Give grey ``(..., 1)`` pictures without their last axis."""
    return pictures[..., 0] if pictures.shape[-1] == 1 else pictures


@kernel
def _rasterize(
    points: NDArray, design: NDArray, triangles: NDArray, height: int, width: int
) -> tuple[NDArray, NDArray]:
    """Give the n flat cells that the triangles cover, and their ``(4, n)`` sources.

    Vertex j lies in the cell ``points[j]`` and comes from ``design[j, 1:]``. A triangle
    that has folded over is left out, and where triangles overlap the earliest shows.
    """
    owner = np.zeros(height * width, np.uint32)
    maps = np.empty((len(triangles) + 1, 12), np.float32)
    for t in range(len(triangles), 0, -1):
        i, j, k = triangles[t - 1, 0], triangles[t - 1, 1], triangles[t - 1, 2]
        a = points[i, 0], points[i, 1]
        b = points[j, 0], points[j, 1]
        c = points[k, 0], points[k, 1]
        bx, by, cx, cy = b[0] - a[0], b[1] - a[1], c[0] - a[0], c[1] - a[1]
        area = bx * cy - by * cx
        if not area > 1e-6:
            continue
        for axis in range(4):
            at_a = design[i, axis + 1]
            to_b, to_c = design[j, axis + 1] - at_a, design[k, axis + 1] - at_a
            per_x, per_y = (
                (to_b * cy - to_c * by) / area,
                (to_c * bx - to_b * cx) / area,
            )
            maps[t, axis] = at_a - per_x * a[0] - per_y * a[1]
            maps[t, axis + 4], maps[t, axis + 8] = per_x, per_y
        top, middle, bottom = top_down(a, b, c)
        first, last = pixel_range(top[1], bottom[1], height)
        for y in range(first, last):
            left, right = row_span(top, middle, bottom, y, width)
            for x in range(left, right):
                owner[np.uint64(y * width + x)] = t

    n = 0
    for cell in range(len(owner)):
        n += owner[cell] > 0
    cells, sources = np.zeros(n, np.uint32), np.empty((4, n), np.float32)
    slot = np.uint64(0)
    for y in range(height):
        for x in range(width):
            shown = owner[np.uint64(y * width + x)]
            if shown:
                cells[slot] = y * width + x
                for axis in range(4):
                    sources[axis, slot] = (
                        maps[shown, axis]
                        + maps[shown, axis + 4] * np.float32(x)
                        + maps[shown, axis + 8] * np.float32(y)
                    )
                slot += np.uint64(1)
    return cells, sources


@kernel
def _interpolate(
    flat: NDArray, width: int, origin: complex, step: float, xy: NDArray, out: NDArray
) -> None:
    """Sample ``(c, h * w)`` planes bilinearly at ``(2, n)`` points.

    `cv2.remap` takes no long lists of points, and OpenCV 4 rounds them to 1/32 pixel,
    which would make equation 3 a staircase.
    """
    channels, height = len(flat), flat.shape[1] // width
    zero, scale, n = np.float32(0), np.float32(1 / step), xy.shape[1]
    left, top = np.float32(origin.real), np.float32(origin.imag)
    right, bottom = np.float32(width - 1), np.float32(height - 1)
    cell, offsets = np.zeros(n, np.uint32), np.empty((2, n), np.float32)
    for i in range(n):
        u, v = (xy[0, i] - left) * scale, (xy[1, i] - top) * scale
        u, v = u if u > 0 else zero, v if v > 0 else zero  # NaN too becomes zero.
        u, v = u if u < right else right, v if v < bottom else bottom
        column, row = np.int32(u) - (u == right), np.int32(v) - (v == bottom)
        offsets[0, i], offsets[1, i] = u - np.float32(column), v - np.float32(row)
        cell[i] = row * width + column

    # Unsigned indices spare the test for counting from the end, so this vectorises.
    east, south = np.uint64(1), np.uint64(width)
    for c in range(channels):
        for i in range(n):
            above, across = np.uint64(cell[i]), offsets[0, i]
            below = above + south
            upper, lower = flat[c, above], flat[c, below]
            upper += across * (flat[c, above + east] - upper)
            lower += across * (flat[c, below + east] - lower)
            out[c, i] = upper + offsets[1, i] * (lower - upper)
