"""How the colours of a stored view appear in a scene's light."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from skviews._io.pictures import LUMA

#: The least and greatest gain, and the greatest offset in levels.
GAINS, MAX_OFFSET = (0.4, 2.5), 40
#: How strongly a change of light is taken for a gain rather than an offset.
PROPORTION = 0.005
#: Brighter pixels may be clipped, and say nothing of the light.
CLIPPED = 250
#: The levels added to a brightness before dividing by it, so that black does no harm.
DARK = 8
#: A fitted brightness may be out by these levels, this share of itself, and this share
#: of what being a pixel out of place would change.
NOISE, SHADING, MISPLACED = 3, 0.03, 0.7


class Light(NamedTuple):
    """A gain and offset ``(..., 1)``, and a tint ``(..., 1, 3)`` of no brightness."""

    gain: NDArray
    offset: NDArray
    tint: NDArray

    @classmethod
    def fit(
        cls, stored: NDArray, seen: NDArray, doubt: NDArray, weights: NDArray
    ) -> Self:
        """Regress ``(..., n, 3)`` colours seen on those stored, ignoring outliers.

        `doubt` is by how many levels each stored colour changes if it is a pixel out.
        The median ratio is refined by two rounds of reweighted least squares.
        """
        x, y = stored @ LUMA, seen @ LUMA
        ratios = np.sort((y + DARK) / (x + DARK))
        gain = ratios[..., x.shape[-1] // 2, None].clip(*GAINS)
        offset, weights = np.zeros_like(gain), weights * (y < CLIPPED)
        for leniency in (2, 1):
            spread = leniency * (NOISE + SHADING * y + MISPLACED * gain * doubt)
            errors = (y - gain * x - offset) / spread
            trust = weights / np.square(spread * (1 + errors * errors)) + 1e-12
            trust /= trust.sum(axis=-1, keepdims=True)
            mean_x, mean_y = _mean(x, trust), _mean(y, trust)
            covariance = _mean((x - mean_x) * y, trust) + PROPORTION * mean_x * mean_y
            variance = _mean(np.square(x - mean_x), trust) + PROPORTION * mean_x**2
            gain = ((covariance + 1) / (variance + 1)).clip(*GAINS)
            offset = (mean_y - gain * mean_x).clip(-MAX_OFFSET, MAX_OFFSET)
        cast = trust[..., None, :] @ (seen - gain[..., None] * stored)
        tint = (cast - (cast @ LUMA)[..., None]) / (mean_y[..., None] + DARK)
        return cls(gain, offset, tint)

    def on(self, stored: NDArray) -> NDArray:
        """Give ``(..., n, 3)`` stored colours as they would be seen."""
        lit = self.gain[..., None] * stored + self.offset[..., None]
        return (lit + (lit @ LUMA)[..., None] * self.tint).clip(0, 255)

    def strangeness(self, in_colour: bool) -> dict[str, NDArray]:
        """Say how far the light is from that stored. A grey view may have any tint."""
        return {
            "gain": abs(np.log(self.gain[..., 0])),
            "offset": abs(self.offset[..., 0]) / MAX_OFFSET,
            "tint": in_colour * np.linalg.norm(self.tint[..., 0, :], axis=-1),
        }


def _mean(values: NDArray, shares: NDArray) -> NDArray:
    return np.einsum("...i,...i->...", values, shares)[..., None]
