"""The best explanation of a picture by one object."""

import cmath
import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skviews._io.pictures import to_float
from skviews.lcv._coefficients import to_complex
from skviews.lcv._constraints import jacobian
from skviews.lcv._fitting.problem import Problem, Solution
from skviews.lcv._images.picture import grey_planes
from skviews.lcv._pair import composite, drop_grey_axis

#: The error of a lone view's viewpoint, which nothing refines, in degrees.
LONE_VIEW_STD = 30.0
#: A fit with a larger residual, or a lower correlation, has explained nothing.
MAX_RESIDUAL, MIN_CORRELATION = 0.9, 0.2


class Match:
    """The most probable view of one object for a target picture.

    Get one from :meth:`LCVTemplateClassifier.match`. The pictures and the figures that
    need them are worked out when first read.

    Attributes
    ----------
    label : object
        The object's name.
    pair : ViewPair
        The basis views.
    coefficients : ndarray of shape (10,)
        a0..a4, b0..b4, on pixel coordinates measured from each picture's centre.
    gain, offset : float
        The brightness of the object in the target, against that in the basis views.
    image : ndarray of shape (h, w) or (h, w, 3)
        The synthesised view in floats, of the target's size, on a plain ground. It is
        grey unless both the target and the basis views have colour.
    mask : ndarray of bool of shape (h, w)
        The object's pixels in `image`.
    paint : ndarray of shape (1 or 3, h, w)
        The object alone on black, in planes, before `gain` and `offset`.
    coverage : ndarray of shape (h, w)
        How much of each pixel it covers, from 0 to 1.
    correlation : float
        Pearson's correlation of `image` with the target, over the whole frame.
    masked_correlation : float
        The same over `mask` alone, which is the one to read in a cluttered scene.
    residual : float
        The loss, as a share of that of a plain ground: 0 is a perfect fit. Unlike
        `neg_log_posterior` with an estimated noise, it compares objects.
    neg_log_posterior : float
        Equation 3.
    objective : Objective
        Equation 3 as a function of the coefficients, with its `noise_std`.
    viewpoint : ndarray of shape (2,)
        Azimuth and elevation in degrees; NaN if `fit` had no viewpoints.
    viewpoint_std : float
        The root mean square angle by which the posterior strays from `viewpoint`, in
        degrees. It is local: it knows nothing of look-alike views elsewhere.
    roll : float
        The counter-clockwise turn of the object in the picture, in degrees.
    converged : bool
        Whether the search ended at a minimum that explains some of the picture.
    n_evaluations : int
        The syntheses that the search on this pair took, at any level of detail.

    Examples
    --------
    >>> from skviews import LCVTemplateClassifier
    >>> from skviews.datasets import make_chair_meshes, render_views
    >>> chair = make_chair_meshes(1, random_state=0)
    >>> views = render_views(chair, [[50, 30], [70, 30], [57, 30]], 128, "software")
    >>> model = LCVTemplateClassifier()
    >>> model = model.fit(views.images[:2], ["chair"] * 2, views.viewpoints[:2])
    >>> match = model.match(views.images[2])
    >>> match.converged, match.correlation > 0.95, match.image.shape
    (True, True, (128, 128))
    >>> bool(abs(match.viewpoint[0] - 57) < 2)
    True
    """

    def __init__(
        self, label: Any, views: tuple[int, int], problem: Problem, solution: Solution
    ) -> None:
        self._views, self._problem, self._trial = views, problem, solution.trial
        trial, objective = solution.trial, solution.objective
        self.label, self.pair = label, problem.pair
        self.coefficients = trial.coefficients
        self.gain, self.offset = trial.gain, trial.offset
        self.residual = solution.mean_loss
        self.neg_log_posterior = objective._value(trial)
        self.objective = objective
        self._at_minimum = solution.converged
        self.n_evaluations = solution.n_evaluations

    def __repr__(self) -> str:
        return (
            f"Match(label={self.label!r}, correlation={self.correlation:.3f}, "
            f"viewpoint={self.viewpoint.round(1).tolist()}, converged={self.converged})"
        )

    @cached_property
    def converged(self) -> bool:
        if not (self._at_minimum and self.residual < MAX_RESIDUAL):
            return False
        return self._problem.target.cluttered or self.correlation > MIN_CORRELATION

    @cached_property
    def image(self) -> NDArray:
        planes = self._planes.copy()
        planes[:-1] = self.gain * planes[:-1] + self.offset * planes[-1]
        return drop_grey_axis(composite(planes, self._problem.target.ground))

    @cached_property
    def mask(self) -> NDArray:
        return self.coverage >= 0.5

    @property
    def paint(self) -> NDArray:
        return self._planes[:-1].copy()

    @property
    def coverage(self) -> NDArray:
        return self._planes[-1].clip(0, 1)

    @cached_property
    def correlation(self) -> float:
        return pearson(self.image, self._target)

    @cached_property
    def masked_correlation(self) -> float:
        return pearson(self.image[self.mask], self._target[self.mask])

    @cached_property
    def viewpoint(self) -> NDArray:
        return self._viewpoint_of(self.coefficients)

    @cached_property
    def viewpoint_std(self) -> float:
        problem, baseline = self._problem, self.pair._baseline
        if baseline.viewpoints is None:
            return math.nan
        if self.pair._is_single:
            return LONE_VIEW_STD
        parameters, hessian, _ = self._curvature
        chain = jacobian(problem.constraint, parameters)
        nearby = [self.coefficients, *(self.coefficients + 1e-6 * chain.T)]
        centre, *moved = np.array([self.pair._rigid.direction(row) for row in nearby])
        slopes = (np.array(moved) - centre) / 1e-6
        if baseline.turntable:
            slopes = slopes[:, :1]
        variance = np.trace(slopes.T @ np.linalg.solve(hessian, slopes))
        return min(math.degrees(math.sqrt(abs(variance))), 180.0)

    @cached_property
    def roll(self) -> float:
        baseline, rigid = self.pair._baseline, self.pair._rigid
        if self.pair._is_single:
            _, a1, a2, a3, a4 = to_complex(self.coefficients)
            return -math.degrees(cmath.phase(a1 + a3 - 1j * (a2 + a4)))
        turn, _, _, angle, *_ = rigid.parameters(self.coefficients)
        if baseline.on_sphere:
            upright = baseline.upright_angles(self.viewpoint)
        else:
            fraction = np.clip(0.5 + turn / rigid.half_angle / 2, 0, 1)
            upright = np.angle(rigid.rectification.similarity_at(fraction)[0])
        return float(np.degrees(upright - angle) + 180) % 360 - 180

    def _viewpoint_of(self, coefficients: NDArray) -> NDArray:
        return self.pair._baseline.viewpoint(*self.pair._rigid.direction(coefficients))

    @cached_property
    def _curvature(self) -> tuple[NDArray, NDArray, NDArray]:
        return self._problem.curvature(self.objective, self._trial)

    @cached_property
    def _planes(self) -> NDArray:
        target = self._problem.target
        grid = target.picture.grid
        drawing = self.pair._draw(self.coefficients, grid, 0, grey=target.grey)
        return drawing.planes(grid)

    @cached_property
    def _target(self) -> NDArray:
        """The target, in the shape and channels of `image`."""
        target = self._problem.target
        pixels = to_float(target.picture.opaque)
        return grey_planes(np.moveaxis(pixels, -1, 0))[0] if target.grey else pixels


def pearson(first: NDArray, second: NDArray) -> float:
    """Give the correlation of two arrays' entries; 0 if either is flat or empty."""
    if first.size == 0:
        return 0.0
    a = first.ravel() - first.mean(dtype=np.float64)
    b = second.ravel() - second.mean(dtype=np.float64)
    spreads = a @ a, b @ b
    if min(spreads) < 1e-12 * len(a):
        return 0.0
    return float(np.clip(a @ b / math.sqrt(spreads[0] * spreads[1]), -1, 1))
