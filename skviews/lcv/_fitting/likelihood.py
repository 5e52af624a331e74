"""How far a synthesised view lies from the target, at one level of detail."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skviews.lcv._fitting.residuals import blend, brightness_moments, misfit, slopes
from skviews.lcv._images.grid import Raster
from skviews.lcv._pair import Drawing, ViewPair

#: The gains of brightness that may be fitted out.
GAIN_RANGE = (0.25, 4.0)
#: The residual, in 0..1, beyond which the robust loss hardly grows.
OUTLIER = 0.08
#: The least noise ever estimated: about half a grey level of 255.
MIN_NOISE = 0.002
#: The further weight of systematic errors, set so that viewpoints' intervals hold.
SYSTEMATIC = 2.0


class Trial(NamedTuple):
    """One synthesis, set against the target."""

    coefficients: NDArray
    drawing: Drawing
    #: The ``(4, c * n)`` rows of `blend`, and the ``(c * n,)`` residuals.
    rows: NDArray
    residuals: NDArray
    gain: float
    offset: float
    #: The loss summed over the whole grid, covered by the template or not.
    loss: float


class Quadratic(NamedTuple):
    """Half the loss near a trial, to second order in the ten coefficients."""

    hessian: NDArray
    gradient: NDArray
    #: The independent noise that would leave the coefficients as uncertain.
    noise_std: float


@dataclass(eq=False)
class Likelihood:
    """Compares one `level` of a pair with the target, `ground` plus `contrast`."""

    pair: ViewPair
    level: int
    contrast: Raster
    #: ``(c, h, w)``, like the contrast's planes.
    ground: NDArray
    fit_brightness: bool
    robust: bool

    @cached_property
    def empty_loss(self) -> float:
        """The loss of explaining nothing."""
        return self._loss(self.contrast.planes)

    def trial(self, coefficients: NDArray) -> Trial:
        """Synthesise the view with these coefficients, and measure its misfit."""
        planes = self.contrast.planes
        channels = len(planes)
        drawing = self.pair._draw(
            coefficients, self.contrast.grid, self.level, grey=channels == 1
        )
        rows = blend(
            drawing.first,
            drawing.second,
            drawing.weight,
            drawing.pixels,
            planes.reshape(channels, -1),
            self.ground.reshape(channels, -1),
        ).reshape(4, -1)
        gain, offset = self._brightness(rows)
        residuals, explained = misfit(rows, gain, offset)
        if self.robust:
            explained = self._loss(rows[3]) - self._loss(residuals)
        loss = max(self.empty_loss - explained, 0.0)
        return Trial(coefficients, drawing, rows, residuals, gain, offset, loss)

    def linearise(self, trial: Trial, *, symmetric: bool) -> Quadratic:
        """Expand the loss about a trial, with the brightness left free.

        With `symmetric` the slopes are the mean of the target's and the synthesis's,
        which reaches further; without, they are the loss's own.
        """
        drawing, planes = trial.drawing, self.contrast.planes
        channels, n = len(planes), len(drawing.pixels)
        residuals = trial.residuals.reshape(channels, n)
        trust = _trust(residuals) if self.robust else np.float32(1)
        share = np.float32(0.5 if symmetric else 0)
        model = (1 - share) * (trial.rows[3].reshape(channels, n) - residuals)
        along, variance = slopes(
            share * planes, model, drawing.pixels, residuals * trust**2
        )

        # The synthesis's derivatives by a0..b4, w'', gain and offset; the residuals.
        rows = np.empty((14, channels, n), np.float32)
        rows[0:10:5] = along * np.float32(-1 / self.contrast.grid.step)
        np.multiply(rows[0], drawing.sources[:, None], out=rows[1:5])
        np.multiply(rows[5], drawing.sources[:, None], out=rows[6:10])
        change = drawing.second - drawing.first
        ground = self.ground.reshape(channels, -1).take(drawing.pixels, axis=1)
        rows[10] = trial.gain * change[:-1] + (trial.offset - ground) * change[-1]
        rows[11:13] = (
            trial.rows[:2].reshape(2, channels, n) if self.fit_brightness else 0
        )
        rows[13] = residuals
        if self.robust:
            rows *= trust
        flat = rows.reshape(14, -1)
        gram = (flat @ flat.T).astype(np.float64)

        noise_std = _effective_noise(gram[13, 13] / max(channels * n, 1), variance)
        light = gram[11:13, 11:13] + (1e-5 * gram[12, 12] + 1e-9) * np.eye(2)
        gram -= gram[:, 11:13] @ np.linalg.solve(light, gram[11:13])
        chain = np.eye(11, 10)
        chain[10] = self.pair._weight_gradient(trial.coefficients)
        return Quadratic(
            chain.T @ gram[:11, :11] @ chain, -gram[13, :11] @ chain, noise_std
        )

    def _brightness(self, rows: NDArray) -> tuple[float, float]:
        if not self.fit_brightness:
            return 1.0, 0.0
        if not self.robust:
            return _gain_and_offset(rows)
        gain, offset = 1.0, 0.0
        for leniency in (2, 1):
            residuals = misfit(rows, gain, offset)[0]
            gain, offset = _gain_and_offset(rows * _trust(residuals / leniency))
        return gain, offset

    def _loss(self, residuals: NDArray) -> float:
        """Sum the squares, or the Geman-McClure loss that starts like them."""
        squares = np.square(residuals, dtype=np.float64)
        return float((squares * _trust(residuals) if self.robust else squares).sum())


def _trust(residuals: NDArray) -> NDArray:
    """Give the square root of each residual's weight under the robust loss."""
    return 1 / (1 + np.square(residuals / np.float32(OUTLIER)))


def _effective_noise(per_pixel: float, per_block: float) -> float:
    """Give the noise from the variances that single pixels and whole blocks show.

    They agree for independent noise. Where blocks show far more, the model itself is in
    error, and such errors reach across blocks too.
    """
    systematic = max(per_block - 2 * per_pixel, 0)
    return max(max(per_pixel, per_block) + SYSTEMATIC * systematic, MIN_NOISE**2) ** 0.5


def _gain_and_offset(rows: NDArray) -> tuple[float, float]:
    pp, pa, aa, pt, at = brightness_moments(rows)
    if aa == 0:
        return 1.0, 0.0
    # The ridge holds the gain at 1 for an object of one flat colour.
    ridge = 1e-5 * aa
    gain = (pt - pa * at / aa + ridge) / (max(pp - pa * pa / aa, 0) + ridge)
    gain = min(max(gain, GAIN_RANGE[0]), GAIN_RANGE[1])
    return gain, (at - gain * pa) / aa
