"""From two views to a triangulation of corresponding points that covers the object.

Without given landmarks, the views are matched densely by semi-global matching along
epipolar lines. Each stage warps them by the flow so far and matches what remains, so a
steep or curved surface costs only as far as it departs from the last estimate.
"""

import math
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import kernel
from skviews._image.delaunay import fill_polygons, polygon_edges
from skviews.lcv._checks import visible_in_all
from skviews.lcv._geometry import (
    ASSUMED_ANGLE,
    Baseline,
    Basis,
    Rectification,
    azimuth_change,
    design_matrix,
    epipolar_angles,
    rectifying_matrix,
)
from skviews.lcv._views import (
    Grid,
    Raster,
    View,
    bounding_box,
    grid_points,
    pixel_grid,
    sample,
    view_level_for,
)


class Weights(NamedTuple):
    """The matcher's tuned numbers. The defaults come from ``training/lcv.py``."""

    #: The cost of differences in gradient, against 1 for those in colour. The gradient
    #: across the epipolar lines counts half.
    gradient: float = 4.0
    #: Gradients saturate here, so that faint texture counts beside a strong edge.
    saturation: float = 0.2
    #: The cost of changing disparity by one step along a row, and between rows.
    along_rows: float = 0.25
    across_rows: float = 0.1
    #: The weight of the rows above and below.
    support: float = 0.5
    #: The blur of the disparity, in cells.
    smoothing: float = 2.0
    #: The window of the Lucas-Kanade step, in cells, and its damping.
    window: float = 4.0
    damping: float = 0.002
    #: The depth of the first guess, against that of a round solid.
    depth: float = 0.5
    #: How much better an unlikely camera motion must match to be chosen.
    handicap: float = 0.1


WEIGHTS = Weights()
#: Cells along the object in the first stage, which searches all depths.
COARSE_CELLS = 32
#: The cells and the search range, in half cells, of the later stages. Only views more
#: than `WIDE_BASELINE` degrees apart get the last.
STAGES, WIDE_BASELINE = ((64, 6), (96, 10)), 32.0
#: The elevations that are tried for a turntable's camera, in degrees.
ELEVATIONS = (0, 12, 24, 36, 54)
#: Without viewpoints, the other angles that are tried for the epipolar lines.
LINE_ANGLES = (30, -30, 60, -60, 90)
#: The most by which one basis view may be larger than the other.
MAX_ZOOM = 2.5
#: The cells of background around the object on a grid.
MARGIN = 3


class Flow(NamedTuple):
    """Where each cell of a grid halfway between two views lies in both."""

    views: tuple[View, ...]
    rectification: Rectification
    grid: Grid
    #: ``(2, h, w)`` complex64.
    places: NDArray


#: Cells along the object where only its outline is sought.
OUTLINE_CELLS = 64
#: Cells between neighbouring vertices on the outline, and inside it.
OUTLINE_SPACING, INNER_SPACING = 3, 4
CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def make_basis(
    views: tuple[View, ...], baseline: Baseline, landmarks: NDArray | None
) -> Basis:
    """Relate two views, by their ``(2, k, 2)`` pixel landmarks if they have any."""
    if views[0] is views[1]:
        rectification, vertices, triangles = _outline_single_view(views)
    elif landmarks is None:
        rectification, vertices, triangles = _find_landmarks(views, baseline)
    else:
        points = landmarks[:, visible_in_all(landmarks)] @ (1, 1j)
        points += pixel_grid(views[0].pixels.shape).origin
        rectification, vertices, triangles = _extend_landmarks(views, baseline, points)
    # The nearer a point, the lower its disparity.
    disparity = _rectify(rectification, vertices)[1].real
    triangles = triangles[disparity[triangles].sum(axis=1).argsort(kind="stable")]
    matrix, design = rectifying_matrix(rectification), design_matrix(vertices)
    inverse = np.linalg.inv(matrix)
    return Basis(
        views, baseline, rectification, matrix, inverse, design, triangles, landmarks
    )


def triangulate(
    points: NDArray, inside: NDArray, grid: Grid
) -> tuple[NDArray, NDArray]:
    """Cover the cells marked `inside`, but not large holes, with Delaunay triangles.

    Return the vertices, which are `points` and then the outline's, and ``(m, 3)``
    indices into them. Each triangle turns from the x axis towards the y axis.
    """
    framed = cv2.copyMakeBorder(inside, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=0)
    contours, _ = cv2.findContours(
        cv2.dilate(framed, CROSS), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE, offset=(-1, -1)
    )
    polygons = [
        each[:: OUTLINE_SPACING if len(each) >= 4 * OUTLINE_SPACING else 1, 0]
        for each in contours
    ]
    outline = grid.origin + grid.step * (np.concatenate(polygons) @ (1, 1j))
    vertices = np.append(points, outline)
    # Where points coincide, the first stands for them all.
    _, kept, index = np.unique(
        vertices.round(6), return_index=True, return_inverse=True
    )
    edges = index[len(points) + polygon_edges([len(each) for each in polygons])]
    xy = np.column_stack([vertices[kept].real, vertices[kept].imag])
    crossings, triangles = fill_polygons(
        xy, edges[edges[:, 0] != edges[:, 1]], may_cross=True
    )
    original = np.append(kept, len(vertices) + np.arange(len(crossings)))
    return np.append(vertices, crossings @ (1, 1j)), original[triangles].astype(
        np.uint32
    )


def _find_landmarks(
    views: tuple[View, ...], baseline: Baseline
) -> tuple[Rectification, NDArray, NDArray]:
    """Match the views densely, and place landmarks on the outline and within it."""
    flow = _find_flow(views, baseline)
    inside, lattice = _silhouette(flow), np.s_[1::INNER_SPACING, 1::INNER_SPACING]
    core = cv2.erode(inside, CROSS)[lattice] > 0
    points = grid_points(flow.grid)[lattice][core]
    halfway, triangles = triangulate(points, inside, flow.grid)
    places = _follow(flow, halfway[None], halfway[None])[:, 0]
    return flow.rectification, places.astype(complex), triangles


def _extend_landmarks(
    views: tuple[View, ...], baseline: Baseline, landmarks: NDArray
) -> tuple[Rectification, NDArray, NDArray]:
    """Triangulate given ``(2, k)`` landmarks, which become the first k vertices.

    They seldom reach the outline, so vertices there take an interpolated disparity.
    """
    rectification = _fit_epipolar_lines(landmarks, baseline)
    points, known = _rectify(rectification, landmarks)
    grid = _halfway_grid(views, rectification, OUTLINE_CELLS)
    dense = _interpolate(points, known, grid_points(grid))
    inside = _silhouette(_make_flow(views, rectification, grid, dense))
    halfway, triangles = triangulate(points, inside, grid)
    disparity = np.append(known, _interpolate(points, known, halfway[len(points) :]))
    return rectification, _unrectify(rectification, halfway, disparity), triangles


def _outline_single_view(
    views: tuple[View, ...],
) -> tuple[Rectification, NDArray, NDArray]:
    rectification = Rectification(np.ones(2, complex), np.full(2, views[0].centre))
    grid = _halfway_grid(views, rectification, OUTLINE_CELLS)
    inside = _silhouette(_make_flow(views, rectification, grid, 0.0))
    halfway, triangles = triangulate(np.empty(0, complex), inside, grid)
    return rectification, _unrectify(rectification, halfway, 0.0), triangles


def _silhouette(flow: Flow) -> NDArray:
    """Mark with 1 the cells at which either view shows the object."""
    alpha = _warp_views(flow, 1.5 * flow.grid.step, flow.places)[:, -1].sum(axis=0)
    return (alpha >= 0.01 * alpha.max()).view(np.uint8)


def _rectify(rectification: Rectification, points: NDArray) -> tuple[NDArray, NDArray]:
    """Give the halfway place and the complex disparity of ``(2, k)`` points."""
    axes, origins = rectification
    first, second = (points - origins[:, None]) / axes[:, None]
    return (first + second) / 2, (second - first) / 2


def _fit_epipolar_lines(landmarks: NDArray, baseline: Baseline) -> Rectification:
    """Fit the affine fundamental matrix to ``(2, k)`` points by total least squares.

    Angles that the viewpoints fix are kept, since perspective biases the fit. Otherwise
    horizontal lines are preferred where the points leave it open, as on a flat object.
    """
    turns, stiffness = np.ones(2, complex), 1e-12
    if baseline.viewpoints is not None and baseline.frame is not None:
        turns = np.exp(1j * epipolar_angles(baseline, baseline.viewpoints))
        stiffness = 1e4
    origins = landmarks.mean(axis=1)
    points = design_matrix((landmarks - origins[:, None]) / turns[:, None])[:, 1:]
    scatter = points.T @ points
    ridge = max(np.linalg.eigvalsh(scatter)[0], stiffness * scatter.trace())
    normal = np.linalg.eigh(scatter + np.diag([ridge, 0, ridge, 0]))[1][:, 0]
    normal *= np.copysign(1, normal[1])
    along = np.array([normal[1] - 1j * normal[0], 1j * normal[2] - normal[3]])
    zoom = (abs(along[0]) + 1e-9) / (abs(along[1]) + 1e-9)
    return _make_rectification(turns * np.exp(1j * np.angle(along)), zoom, origins)


def _interpolate(points: NDArray, values: NDArray, places: NDArray) -> NDArray:
    """Fit a plane to the values, and spread its residuals by inverse distance."""

    def design(z: NDArray) -> NDArray:
        return np.stack([np.ones(z.shape), z.real, z.imag], axis=-1)

    plane = np.linalg.lstsq(design(points), values)[0]
    gaps = places[..., None] - points
    weights = 1 / np.square(gaps.real**2 + gaps.imag**2 + 1e-6)
    rest = weights @ (values - design(points) @ plane) / weights.sum(axis=-1)
    return design(places) @ plane + rest


def _find_flow(views: tuple[View, ...], baseline: Baseline) -> Flow:
    """Choose the epipolar lines that match best, and match along them."""
    _, flow, costs = best_start(views, baseline)
    flow = _follow_cheapest_paths(flow, flow.grid, costs)
    is_wide = 2 * math.degrees(baseline.half_angle) > WIDE_BASELINE
    for cells, reach in STAGES[: 1 + is_wide]:
        grid = _halfway_grid(views, flow.rectification, cells)
        flow = _follow_cheapest_paths(flow, grid, _costs(flow, grid, reach))
        flow = _lucas_kanade_step(flow)
    return flow


def best_start(
    views: tuple[View, ...], baseline: Baseline
) -> tuple[float, Flow, NDArray]:
    """Give the mismatch, first flow and coarse costs of the best camera motion."""
    reach = min(1.2 * math.sin(baseline.half_angle) + 0.04, 0.55) * COARSE_CELLS
    starts = []
    for angles, depth, handicap in _motions(baseline):
        rectification = _align_silhouettes(views, angles)
        grid = _halfway_grid(views, rectification, COARSE_CELLS)
        flow = _make_flow(views, rectification, grid, 0.0)
        flow = _round_solid(flow, math.sin(depth * baseline.half_angle))
        costs = _costs(flow, grid, math.ceil(reach))
        # Low penalties, so that the lines are judged and not the guessed depth.
        penalties = _penalties(WEIGHTS.along_rows / 6, np.inf)
        rows = _add_path_costs(costs, penalties, 1, np.zeros_like(costs))
        area = 6 * views[0].radius * views[1].radius / grid.step**2
        starts.append((float(rows.sum()) / area + handicap, flow, costs))
    return min(starts, key=lambda start: start[0])


def _make_rectification(turns: NDArray, zoom: float, origins: NDArray) -> Rectification:
    """Rectify by two unit complex `turns`, and the second view's relative size."""
    root = math.sqrt(min(max(zoom, 1 / MAX_ZOOM), MAX_ZOOM))
    return Rectification(turns * (1 / root, root), origins)


def _halfway_grid(
    views: tuple[View, ...], rectification: Rectification, cells: int
) -> Grid:
    """Cover both rectified silhouettes, with `cells` along the longer side."""
    frames = zip(views, *rectification, strict=True)
    rims = [(view.rim - origin) / axis for view, axis, origin in frames]
    middle, size = bounding_box(np.concatenate(rims))
    step = max(size.real, size.imag) / (cells - 2 * MARGIN)
    height, width = (  # Multiples of eight vectorise best.
        8 * math.ceil((side / step + 2 * MARGIN) / 8 - 1e-9)
        for side in (size.imag, size.real)
    )
    origin = middle - step * complex(width - 1, height - 1) / 2
    return Grid(origin, step, (height, width))


def _unrectify(
    rectification: Rectification, halfway: NDArray, disparity: NDArray | float
) -> NDArray:
    """Give the ``(2, ...)`` places in the views of points with this disparity."""
    first, second, start, end = np.concatenate(rectification).tolist()
    return np.array(
        [first * (halfway - disparity) + start, second * (halfway + disparity) + end]
    )


def _make_flow(
    views: tuple[View, ...],
    rectification: Rectification,
    grid: Grid,
    disparity: NDArray | float,
) -> Flow:
    """Give the flow with this disparity in each cell of a grid."""
    places = _unrectify(rectification, grid_points(grid), disparity)
    return Flow(views, rectification, grid, places.astype(np.complex64))


def _follow(flow: Flow, first: NDArray, second: NDArray) -> NDArray:
    """Carry ``(m, n)`` halfway points into the first view, and others to the second."""
    found = np.empty((2, *first.shape), np.complex64)
    for places, points, out in zip(flow.places, (first, second), found, strict=True):
        xy = np.array([places.real, places.imag])
        out.real, out.imag = sample(Raster(xy, flow.grid), points)
    return found


def _warp_views(flow: Flow, spacing: float, places: NDArray) -> NDArray:
    """Sample both views at their `places`, with the detail that `spacing` can hold.

    The result is ``(2, c + 1, m, n)``: the difference from the background, then alpha.
    """
    warped = []
    for view, axis, at in zip(flow.views, flow.rectification.axes, places, strict=True):
        planes = sample(view_level_for(view, abs(axis) * spacing), at)
        planes[:-1] -= view.ground[:, None, None] * planes[-1]
        warped.append(planes)
    return np.array(warped)


def _motions(baseline: Baseline) -> list[tuple[NDArray, float, float]]:
    """List the camera motions to try, as (angles of the lines, depth, handicap)."""
    viewpoints, handicap = baseline.viewpoints, WEIGHTS.handicap
    if viewpoints is not None and baseline.frame is not None:
        return [(epipolar_angles(baseline, viewpoints), WEIGHTS.depth, 0.0)]
    sweep = ASSUMED_ANGLE if viewpoints is None else azimuth_change(viewpoints)

    def lines(elevation: float) -> NDArray:
        rise = math.tan(math.radians(abs(sweep)) / 2) * math.sin(
            math.radians(elevation)
        )
        return math.atan(rise) * np.array([-1, 1])

    # Rims, shadows and highlights stand still, which falsely suggests a low camera.
    elevations = {e: handicap * max(0, 1 - e / ELEVATIONS[2]) for e in ELEVATIONS}
    if viewpoints is not None and viewpoints[0, 1] != 0:
        elevations[viewpoints[0, 1]] = 0.0
    motions = []
    for way, (elevation, cost) in product((1, -1), elevations.items()):
        angles = lines(way * elevation) + (way < 0) * math.pi
        backwards = way * baseline.handedness * sweep < 0
        motions.append((angles, WEIGHTS.depth, cost + handicap * backwards))
    if viewpoints is None:
        for angle, elevation in product(LINE_ANGLES, (0, 24, -24)):
            motions.append((lines(elevation) + math.radians(angle), 0.0, handicap))
    return motions


def _align_silhouettes(views: tuple[View, ...], angles: NDArray) -> Rectification:
    """Align the outermost epipolar lines, at `angles`, that touch the object."""
    turns, heights, origins = np.exp(1j * angles), [], []
    for view, turn in zip(views, turns, strict=True):
        rows = (view.rim / turn).imag
        low, high = rows.min(), rows.max()
        heights.append(high - low + 1)
        origins.append(turn * complex((view.centre / turn).real, (low + high) / 2))
    return _make_rectification(turns, heights[1] / heights[0], np.array(origins))


def _add_disparity(flow: Flow, grid: Grid, disparity: NDArray) -> Flow:
    """Add a disparity given in cells of `grid`, which becomes the flow's own."""
    points, shift = grid_points(grid), grid.step * disparity
    places = _follow(flow, points - shift, points + shift)
    return Flow(flow.views, flow.rectification, grid, places)


def _round_solid(flow: Flow, scale: float) -> Flow:
    """Add `scale` times the depth of a solid as deep as each of its rows is wide."""
    inside = _warp_views(flow, flow.grid.step, flow.places)[:, -1].sum(axis=0) > 1
    columns = np.arange(inside.shape[1], dtype=np.float32)
    left, right = (
        columns - np.maximum.accumulate(np.where(rows, -1, columns), axis=1)
        for rows in (inside, inside[:, ::-1])
    )
    right = right[:, ::-1]
    depth = _blur(2 * left * right / np.maximum(left + right, 1), 0.75)
    return _add_disparity(flow, flow.grid, -scale * depth)


def _costs(flow: Flow, grid: Grid, reach: int) -> NDArray:
    """Give the ``(columns, disparities, rows)`` costs of matching, in half cells."""
    height, width = grid.shape
    half_columns = np.arange(-reach - 1, 2 * width + reach, dtype=np.float32) / 2
    rows = 1j * np.arange(height, dtype=np.float32)
    points = (grid.origin + grid.step * half_columns[:, None]) + grid.step * rows
    warped = _warp_views(flow, grid.step, _follow(flow, points, points))
    colour, channels = warped[:, :-1], warped.shape[1] - 1
    power = (np.square(colour).sum() + 1e-6) / (channels * warped[:, -1].sum() + 1e-6)
    colour *= 0.5 / math.sqrt(power)

    features = np.empty((2, channels + 2, *points.shape), np.float32)
    for grey, out in zip(colour.mean(axis=1), features, strict=True):
        cv2.Sobel(grey, -1, 0, 1, out[0], ksize=1)
        cv2.Sobel(grey, -1, 1, 0, out[1], ksize=1)
    gradients = features[:, :2]
    gradients /= np.sqrt(1 + np.square(gradients / WEIGHTS.saturation))
    gradients *= WEIGHTS.gradient * np.array([[[1]], [[0.5]]], np.float32)
    features[:, 2:] = colour / channels
    return _matching_costs(features, reach)


def _penalties(one_step: float, jump: float) -> NDArray:
    """Give the costs of changing disparity by one step, by two and by more."""
    return one_step * np.array([1, 3.5, jump], np.float32)


def _follow_cheapest_paths(flow: Flow, grid: Grid, costs: NDArray) -> Flow:
    """Gather support from above and below, then take each row's cheapest path.

    A path may not jump along a row, so it passes every pixel and drops no thin part.
    """
    columns = np.ascontiguousarray(costs.T)
    support = np.zeros_like(columns)
    _add_path_costs(columns, _penalties(WEIGHTS.across_rows, 32), 2, support)
    costs += WEIGHTS.support * support.T
    total = costs.copy()
    _add_path_costs(costs, _penalties(WEIGHTS.along_rows, np.inf), 2, total)
    half_cells = total.argmin(axis=1).T.astype(np.float32) - costs.shape[1] // 2
    return _add_disparity(flow, grid, _blur(half_cells, WEIGHTS.smoothing) / 2)


def _lucas_kanade_step(flow: Flow) -> Flow:
    """Refine the flow in both directions, as perspective bends the epipolar lines."""
    first, second = _warp_views(flow, flow.grid.step, flow.places)[:, :-1].mean(axis=1)
    mean = (first + second) / 2
    dx, dy = (cv2.Sobel(mean, -1, *axis, ksize=1) for axis in ((1, 0), (0, 1)))
    error = second - first
    error -= _blur(error, WEIGHTS.window)  # Shading changes slowly.
    products = dx * dx, dx * dy, dy * dy, dx * error, dy * error
    xx, xy, yy, ex, ey = (_blur(each, WEIGHTS.window) for each in products)
    xx, yy = xx + WEIGHTS.damping, yy + WEIGHTS.damping
    step = ((xy * ey - yy * ex) + 1j * (xy * ex - xx * ey)) / (xx * yy - xy * xy)
    return _add_disparity(flow, flow.grid, step)


def _blur(plane: NDArray, sigma: float) -> NDArray:
    return cv2.GaussianBlur(plane, (0, 0), sigma)


@kernel
def _matching_costs(features: NDArray, reach: int) -> NDArray:
    """Compare ``(2, features, half columns, rows)`` views, symmetrically about halfway.

    Entry (x, d, y) compares half column 2x + 2 reach - d + 1 of the first view with
    half column 2x + d + 1 of the second. Rows lie innermost, so the loop vectorises.
    """
    _, n_features, half_columns, rows = features.shape
    columns = (half_columns - 2 * reach - 1) // 2
    costs = np.zeros((columns, 2 * reach + 1, rows), np.float32)
    for x in range(columns):
        for d in range(2 * reach + 1):
            left, right = np.uint64(2 * x + 2 * reach - d + 1), np.uint64(2 * x + d + 1)
            for f in range(n_features):
                for y in range(rows):
                    difference = features[0, f, left, y] - features[1, f, right, y]
                    costs[x, d, y] += abs(difference)
    return costs


@kernel
def _add_path_costs(
    costs: NDArray, penalties: NDArray, n_directions: int, total: NDArray
) -> NDArray:
    """Add to `total` the cost of the cheapest path that arrives at each entry.

    `costs` is ``(steps, disparities, lanes)``, and the lanes are independent. Paths run
    forwards, and with two directions also backwards. Return the cost of each lane's
    cheapest whole path, once for each direction.
    """
    steps, disparities, lanes = costs.shape
    by_one, by_two, by_more = penalties[0], penalties[1], penalties[2]
    whole = np.zeros((n_directions, lanes), np.float32)
    arrivals = np.zeros((disparities, lanes), np.float32)
    for backwards in range(n_directions):
        # Two rows of infinity lie on either side of the disparities.
        paths = np.zeros((disparities + 4, lanes), np.float32)
        least = np.zeros(lanes, np.float32)
        for i in range(lanes):
            paths[0, i] = paths[1, i] = paths[-2, i] = paths[-1, i] = np.inf
        for count in range(steps):
            step = np.uint64(steps - 1 - count if backwards else count)
            for d in range(disparities):
                for i in range(lanes):
                    one = min(paths[d + 1, i], paths[d + 3, i]) + by_one
                    two = min(paths[d, i], paths[d + 4, i]) + by_two
                    best = min(min(paths[d + 2, i], one), two) - least[i]
                    arrivals[d, i] = min(best, by_more)
            for i in range(lanes):
                least[i] = np.inf
            for d in range(disparities):
                for i in range(lanes):
                    total[step, d, i] += arrivals[d, i]
                    paths[d + 2, i] = arrivals[d, i] + costs[step, d, i]
                for i in range(lanes):
                    least[i] = min(least[i], paths[d + 2, i])
            for i in range(lanes):
                whole[backwards, i] += least[i]
    return whole
