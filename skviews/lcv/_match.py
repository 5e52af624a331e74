"""The best explanation of a picture by one object."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skviews._io.pictures import to_float
from skviews.lcv._geometry import direction_of, roll_of, viewpoint_of
from skviews.lcv._objective import Objective, neg_log_posterior
from skviews.lcv._optimizers import Fit, curvature
from skviews.lcv._pair import composite, draw, drop_grey_axis, pair_from_basis
from skviews.lcv._views import grey_planes, pixel_grid

#: The uncertainty of a single view's viewpoint, which nothing refines, in degrees.
SINGLE_VIEW_STD = 30.0
#: A fit with a larger residual, or a lower correlation, has explained nothing.
MAX_RESIDUAL, MIN_CORRELATION = 0.9, 0.2


class Match:
    """The most probable view of one object for a target picture.

    Get one from :meth:`LCVTemplateClassifier.match`. Its pictures, and the values that
    need them, are computed when first read.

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
        The synthesised view in floats, of the target's size, on a plain background. It
        is grey unless both the target and the basis views have colour.
    mask : ndarray of bool of shape (h, w)
        The object's pixels in `image`.
    paint : ndarray of shape (1 or 3, h, w)
        The object's premultiplied colour, in planes, before `gain` and `offset`.
    coverage : ndarray of shape (h, w)
        Its alpha, from 0 to 1.
    correlation : float
        Pearson's correlation of `image` with the target, over the whole frame.
    masked_correlation : float
        The same over `mask` alone, which is the one to read in a cluttered scene.
    residual : float
        The loss, as a share of that of a plain background: 0 is a perfect fit. Unlike
        `neg_log_posterior` with an estimated noise, it compares objects.
    neg_log_posterior : float
        Equation 3.
    objective : Objective
        Equation 3 as a function of the coefficients, with its `noise_std`.
    viewpoint : ndarray of shape (2,)
        Azimuth and elevation in degrees; NaN if `fit` had no viewpoints.
    viewpoint_std : float
        Its uncertainty in degrees: the posterior's root mean square angle from it, or
        half the angle to the object's look-alike views if that is more. With `near` or
        `box`, other views are not considered.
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

    def __init__(self, label: Any, fit: Fit, look_alike_angle: float = 0.0) -> None:
        self.label, self.fit, self._look_alike_angle = label, fit, look_alike_angle
        self.pair = pair_from_basis(fit.problem.basis)
        self.coefficients = fit.trial.coefficients
        self.gain, self.offset = fit.trial.gain, fit.trial.offset
        self.residual, self.n_evaluations = fit.residual, fit.n_evaluations
        prior, noise_std = fit.problem.prior, fit.noise_std
        self.objective = Objective(fit.level, prior, noise_std)
        self.neg_log_posterior = neg_log_posterior(fit.trial, prior, noise_std)

    def __repr__(self) -> str:
        return (
            f"Match(label={self.label!r}, correlation={self.correlation:.3f}, "
            f"viewpoint={self.viewpoint.round(1).tolist()}, converged={self.converged})"
        )

    @cached_property
    def converged(self) -> bool:
        if not (self.fit.converged and self.residual < MAX_RESIDUAL):
            return False
        return self.fit.problem.target.cluttered or self.correlation > MIN_CORRELATION

    @cached_property
    def image(self) -> NDArray:
        planes = self._planes.copy()
        planes[:-1] = self.gain * planes[:-1] + self.offset * planes[-1]
        return drop_grey_axis(composite(planes, self.fit.problem.target.ground))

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
        return _pearson(self.image, self._target)

    @cached_property
    def masked_correlation(self) -> float:
        return _pearson(self.image[self.mask], self._target[self.mask])

    @cached_property
    def viewpoint(self) -> NDArray:
        return viewpoint_of(self.pair.basis, self.coefficients)

    @cached_property
    def viewpoint_std(self) -> float:
        if self.pair.viewpoints is None:
            return math.nan
        return max(_laplace_std(self.fit), self._look_alike_angle / 2)

    @cached_property
    def roll(self) -> float:
        return roll_of(self.pair.basis, self.coefficients)

    @cached_property
    def _planes(self) -> NDArray:
        target = self.fit.problem.target
        grid = pixel_grid(target.pixels.shape)
        return draw(self.pair.basis, self.coefficients, grid, grey=target.grey)

    @cached_property
    def _target(self) -> NDArray:
        """The target, in the shape and channels of `image`."""
        target = self.fit.problem.target
        pixels = to_float(target.pixels)
        return grey_planes(np.moveaxis(pixels, -1, 0))[0] if target.grey else pixels


def _laplace_std(fit: Fit) -> float:
    """Give the RMS error of the viewing direction, from the posterior's curvature."""
    basis, coefficients = fit.problem.basis, fit.trial.coefficients
    if basis.single:
        return SINGLE_VIEW_STD
    _, jacobian, hessian, _ = curvature(fit)
    moved = [direction_of(basis, row) for row in coefficients + 1e-6 * jacobian]
    slopes = (np.array(moved) - direction_of(basis, coefficients)) / 1e-6
    if basis.baseline.turntable:
        slopes = slopes[:, :1]
    variance = np.trace(slopes.T @ np.linalg.solve(hessian, slopes))
    return min(math.degrees(math.sqrt(abs(variance))), 180.0)


def _pearson(first: NDArray, second: NDArray) -> float:
    """Give the correlation of two arrays' entries; 0 if either is flat or empty."""
    if first.size == 0:
        return 0.0
    a = first.ravel() - first.mean(dtype=np.float64)
    b = second.ravel() - second.mean(dtype=np.float64)
    spreads = a @ a, b @ b
    if min(spreads) < 1e-12 * len(a):
        return 0.0
    return float(np.clip(a @ b / math.sqrt(spreads[0] * spreads[1]), -1, 1))
