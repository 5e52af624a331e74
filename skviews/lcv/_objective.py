"""Equation 3, the negative log posterior, and its derivatives.

A template of premultiplied colour P and alpha A explains a target T on a background G
as ``T = gain * P + offset * A + (1 - A) * G``.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage

from skviews._core.compiled import kernel
from skviews.lcv._checks import check_coefficients
from skviews.lcv._geometry import Basis
from skviews.lcv._pair import (
    Synthesis,
    ViewPair,
    blend_weight_gradient,
    draw,
    pair_from_basis,
    synthesize,
)
from skviews.lcv._views import Raster, Target, target_level, view_level

#: The gains of brightness that may be fitted.
MIN_GAIN, MAX_GAIN = 0.25, 4.0
#: The scale of the robust loss: 20 grey levels of 255.
OUTLIER = 0.08
#: The least noise ever estimated: half a grey level.
MIN_NOISE = 0.002
#: The grid is cut into this many blocks a side, to see how far residuals correlate.
BLOCKS = 8
#: The extra weight of residuals that correlate, from ``training/lcv.py``.
SYSTEMATIC = 4.0


class Level(NamedTuple):
    """A pair of views and a target, at one level of their pyramids."""

    basis: Basis
    rasters: list[Raster]
    #: T - G, and G.
    contrast: Raster
    ground: NDArray
    fit_brightness: bool
    #: One over the scale of the Geman-McClure loss, or 0 for plain squares.
    robustness: float
    #: The loss of explaining nothing.
    empty_loss: float


class Gaussian(NamedTuple):
    """A prior on the coefficients; without one, the precision is zero."""

    mean: NDArray
    precision: NDArray


class Trial(NamedTuple):
    """One synthesis, compared with the target."""

    coefficients: NDArray
    synthesis: Synthesis
    #: ``(c, n)``, at the cells that the synthesis covers.
    residuals: NDArray
    gain: float
    offset: float
    #: Summed over the whole grid, so that a template gains nothing by shrinking.
    loss: float


class Objective:
    """Equation 3 for one target and one pair of views, as a function of a0..b4.

    Calling it gives the negative log posterior, up to a constant: the sum of
    :meth:`neg_log_likelihood` and :meth:`neg_log_prior`. Get one from
    :meth:`LCVTemplateClassifier.objective`.

    Attributes
    ----------
    pair : ViewPair
        The basis views.
    noise_std : float
        The standard deviation of the noise in a pixel, with white at 1.

    Examples
    --------
    >>> from skviews import LCVTemplateClassifier
    >>> from skviews.datasets import make_chair_meshes, render_views
    >>> chair = make_chair_meshes(1, random_state=0)
    >>> views = render_views(chair, [[20, 20], [40, 20], [30, 20]], 64, "software")
    >>> model = LCVTemplateClassifier().fit(views.images[:2], ["chair"] * 2)
    >>> cost = model.objective(views.images[2], "chair")
    >>> best = model.match(views.images[2]).coefficients
    >>> cost(best) == cost.neg_log_likelihood(best) + cost.neg_log_prior(best)
    True
    >>> cost(best) < cost(best + 0.05)
    True
    """

    def __init__(self, level: Level, prior: Gaussian, noise_std: float) -> None:
        self._level, self._prior, self.noise_std = level, prior, float(noise_std)

    @property
    def pair(self) -> ViewPair:
        return pair_from_basis(self._level.basis)

    def __call__(self, coefficients: ArrayLike) -> float:
        """Give the negative log posterior of ten coefficients."""
        trial = evaluate(self._level, check_coefficients(coefficients))
        return neg_log_posterior(trial, self._prior, self.noise_std)

    def neg_log_likelihood(self, coefficients: ArrayLike) -> float:
        """Give the sum of squared residuals over twice the noise's variance."""
        trial = evaluate(self._level, check_coefficients(coefficients))
        return _data_term(trial, self.noise_std)

    def neg_log_prior(self, coefficients: ArrayLike) -> float:
        """Give half the sum of squared standard scores, or 0 without a prior."""
        return _prior_term(check_coefficients(coefficients), self._prior)


def neg_log_posterior(trial: Trial, prior: Gaussian, noise_std: float) -> float:
    """Equation 3, halved so that its exponential is the posterior density."""
    return _data_term(trial, noise_std) + _prior_term(trial.coefficients, prior)


def _data_term(trial: Trial, noise_std: float) -> float:
    return trial.loss / (2 * noise_std**2)


def _prior_term(coefficients: NDArray, prior: Gaussian) -> float:
    deviation = coefficients - prior.mean
    return float(deviation @ prior.precision @ deviation) / 2


def make_level(
    basis: Basis,
    target: Target,
    level: int,
    zoom: float,
    coefficients: NDArray,
    fit_brightness: bool,
) -> Level:
    """Pair a pyramid level with the target, which shows the object `zoom` times larger.

    In clutter, the background is inpainted under the template of `coefficients`.
    """
    contrast, grid = target_level(target, zoom * 2**level)
    ground = np.full_like(contrast, target.ground[:, None, None])
    if target.cluttered:
        alpha = draw(basis, coefficients, grid, level, target.grey)[-1]
        clutter = _inpaint(contrast, alpha > 0.2)
        contrast, ground = contrast - clutter, ground + clutter
    robustness = 1 / OUTLIER if target.robust else 0.0
    squares = np.square(contrast, dtype=np.float64)
    empty = (squares / (1 + robustness**2 * squares) if robustness else squares).sum()
    rasters = [view_level(view, level, target.grey) for view in basis.views]
    compared = Raster(contrast, grid)
    return Level(
        basis, rasters, compared, ground, fit_brightness, robustness, float(empty)
    )


def evaluate(level: Level, coefficients: NDArray) -> Trial:
    """Synthesise the view with these coefficients, and compare it with the target."""
    contrast, grid = level.contrast
    synthesis = synthesize(level.basis, level.rasters, coefficients, grid)
    residuals, gain, offset, explained = _compare(
        synthesis.blended,
        synthesis.cells,
        contrast.reshape(len(contrast), -1),
        level.ground.reshape(len(contrast), -1),
        level.fit_brightness * (2 if level.robustness else 1),
        level.robustness,
    )
    loss = max(level.empty_loss - explained, 0.0)
    return Trial(coefficients, synthesis, residuals, gain, offset, loss)


def linearise(level: Level, trial: Trial, symmetric: bool) -> tuple[NDArray, float]:
    """Give the Gram matrix of the derivatives by a0..b4 and the residuals; the noise.

    The matrix is ``(11, 11)``, with gain and offset eliminated. The noise is that of
    independent pixels which would leave the coefficients as uncertain. With `symmetric`
    the image gradient is the mean of the target's and the synthesis's, which converges
    from further away (efficient second-order minimisation).
    """
    contrast, grid = level.contrast
    gram, per_pixel, per_block = _gram_matrix(
        *trial.synthesis,
        trial.residuals,
        contrast.reshape(len(contrast), -1),
        level.ground.reshape(len(contrast), -1),
        (grid.shape[1], float(grid.step), 0.5 * symmetric, level.robustness),
        (trial.gain, trial.offset, level.fit_brightness),
        blend_weight_gradient(level.basis, trial.coefficients).astype(np.float32),
    )
    # The two variances agree for independent noise. Where blocks show far more, the
    # model itself is wrong, and such errors reach across blocks too. The robust loss
    # halves their weight, since in clutter the full one ends the descent too early.
    weight = SYSTEMATIC / 2 if level.robustness else SYSTEMATIC
    systematic = weight * max(per_block - 2 * per_pixel, 0)
    variance = max(per_pixel, per_block) + systematic
    return gram[:11, :11], max(math.sqrt(variance), MIN_NOISE)


def normal_equations(
    gram: NDArray,
    noise_std: float,
    prior: Gaussian,
    coefficients: NDArray,
    jacobian: NDArray,
) -> tuple[NDArray, NDArray]:
    """Give equation 3's Gauss-Newton Hessian and gradient in a search's parameters."""
    gram = gram / noise_std**2
    hessian = jacobian @ (gram[:10, :10] + prior.precision) @ jacobian.T
    gradient = prior.precision @ (coefficients - prior.mean) - gram[10, :10]
    # Without a prior the data leave some directions free; this keeps them still.
    diagonal = hessian.ravel()[:: len(hessian) + 1]
    diagonal += 1e-5 * np.abs(diagonal) + 1e-6
    return hessian, jacobian @ gradient


def _inpaint(planes: NDArray, inside: NDArray) -> NDArray:
    """Keep ``(c, h, w)`` planes outside a template, and extend their colours under it.

    Only the template and a narrow rim then differ from the result, so that clutter
    elsewhere costs nothing.
    """
    hidden = ndimage.binary_dilation(inside, iterations=2)
    if hidden.all():
        return np.zeros_like(planes)
    y, x = ndimage.distance_transform_edt(
        hidden, return_distances=False, return_indices=True
    )
    return np.array([np.where(hidden, cv2.blur(p[y, x], (3, 3)), p) for p in planes])


@kernel
def _compare(
    blended: NDArray,
    cells: NDArray,
    contrast: NDArray,
    ground: NDArray,
    n_fits: int,
    robustness: float,
) -> tuple[NDArray, float, float, float]:
    """Give the residuals, the gain, the offset, and how far they lower the loss.

    Gain and offset come from `n_fits` rounds of reweighted least squares.
    """
    channels, n, one = len(contrast), len(cells), np.float32(1)
    seen, wanted = (
        np.empty((channels, n), np.float32),
        np.empty((channels, n), np.float32),
    )
    for c in range(channels):
        for i in range(n):
            seen[c, i] = contrast[c, cells[i]]
            wanted[c, i] = seen[c, i] + blended[channels, i] * ground[c, cells[i]]

    gain, offset = one, np.float32(0)
    for remaining in range(n_fits, 0, -1):
        scale = np.float32(robustness / remaining)
        pp = pa = aa = pt = at = np.float32(0)
        for c in range(channels):
            for i in range(n):
                p, a, t = blended[c, i], blended[channels, i], wanted[c, i]
                error = scale * (t - gain * p - offset * a)
                root = one / (one + error * error)
                p, a, t = root * p, root * a, root * t
                pp, pa, aa = pp + p * p, pa + p * a, aa + a * a
                pt, at = pt + p * t, at + a * t
        if aa > 0:
            ridge = 1e-5 * aa  # Holds the gain at 1 for an object of one flat colour.
            free = (pt - pa * at / aa + ridge) / (abs(pp - pa * pa / aa) + ridge)
            gain = np.float32(min(max(float(free), MIN_GAIN), MAX_GAIN))
            offset = (at - gain * pa) / aa

    explained, k = 0.0, robustness * robustness
    for c in range(channels):
        for i in range(n):
            wanted[c, i] -= gain * blended[c, i] + offset * blended[channels, i]
            before, after = np.float64(seen[c, i]), np.float64(wanted[c, i])
            before, after = before * before, after * after
            explained += (before - after) / ((1 + k * before) * (1 + k * after))
    return wanted, float(gain), float(offset), explained


@kernel
def _gram_matrix(
    cells: NDArray,
    sources: NDArray,
    warped: NDArray,
    blended: NDArray,
    residuals: NDArray,
    contrast: NDArray,
    ground: NDArray,
    level: tuple[int, float, float, float],
    brightness: tuple[float, float, bool],
    weight_gradient: NDArray,
) -> tuple[NDArray, float, float]:
    """Do the work of `linearise`; also give the variance per pixel and per block.

    The latter is the variance that independent noise would need, to pull each block of
    cells along the image gradient as hard as the residuals do.
    """
    width, step, share, robustness = level
    gain, offset = np.float32(brightness[0]), np.float32(brightness[1])
    (channels, size), n, one = contrast.shape, len(cells), np.float32(1)
    per_cell, scale = np.float32(-0.5 / step), np.float32(robustness)
    block = np.float32(BLOCKS / max(width, size // width))
    gram, pulls, energy = np.zeros((13, 13)), np.zeros((2, BLOCKS * BLOCKS)), 1e-12
    # The derivatives by a0..b4, the residuals, and the derivatives by gain and offset.
    rows, image = np.empty((13, n), np.float32), np.empty(size, np.float32)
    scratch = np.empty((4, n), np.float32)
    for c in range(channels):
        for cell in range(size):
            image[cell] = np.float32(share) * contrast[c, cell]
        for i in range(n):
            model = contrast[c, cells[i]] - residuals[c, i]
            image[cells[i]] += np.float32(1 - share) * model
        for i in range(n):
            at, error = np.int64(cells[i]), residuals[c, i]
            y = np.int64(np.uint32(cells[i] // np.uint32(width)))
            x = at - y * width
            left, right = at - (x > 0), at + (x < width - 1)
            above, below = at - width * (y > 0), at + width * (at + width < size)
            dx = per_cell * (image[np.uint64(right)] - image[np.uint64(left)])
            dy = per_cell * (image[np.uint64(below)] - image[np.uint64(above)])
            root = one / (one + scale * scale * error * error)  # Of the robust weight.
            where = np.uint64(int(y * block) * BLOCKS + int(x * block))
            pulls[0, where] += dx * error * root * root
            pulls[1, where] += dy * error * root * root
            energy += dx * dx + dy * dy
            alpha = warped[1, channels, i] - warped[0, channels, i]
            change = gain * (warped[1, c, i] - warped[0, c, i])
            change += (offset - ground[c, cells[i]]) * alpha
            scratch[0, i], scratch[1, i] = root * dx, root * dy
            scratch[2, i], scratch[3, i] = root * change, root
        for k in range(10):
            axis, source, by_weight = k // 5, k % 5 - 1, weight_gradient[k]
            for i in range(n):
                coordinate = sources[source, i] if source >= 0 else one
                rows[k, i] = scratch[axis, i] * coordinate + by_weight * scratch[2, i]
        for i in range(n):
            rows[10, i] = scratch[3, i] * residuals[c, i]
            rows[11, i] = scratch[3, i] * blended[c, i]
            rows[12, i] = scratch[3, i] * blended[channels, i]
        for j in range(13):
            for k in range(j + 1):
                total = np.float32(0)
                for i in range(n):
                    total += rows[j, i] * rows[k, i]
                gram[j, k] = gram[k, j] = gram[j, k] + total

    per_pixel, per_block = gram[10, 10] / max(channels * n, 1), 0.0
    for i in range(BLOCKS * BLOCKS):
        per_block += pulls[0, i] * pulls[0, i] + pulls[1, i] * pulls[1, i]
    ridge = 1e-5 * gram[12, 12] + 1e-9
    for pivot in range(12, 10 if brightness[2] else 12, -1):  # Gaussian elimination.
        for j in range(pivot):
            for k in range(pivot):
                gram[j, k] -= (
                    gram[j, pivot] * gram[pivot, k] / (gram[pivot, pivot] + ridge)
                )
    return gram, per_pixel, per_block / energy
