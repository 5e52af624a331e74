"""What speaks for and against aligned sketches.

============  ======================================================================
lost          The share of the edge points that found no edge.
miscoloured   How much of the edges' support is lost to wrong colours beside them.
surface       How well the colours of the spots agree.
creases       The share of the edge points that lie within the outline.
squeeze       How much the sketch was flattened along some axis.
length        The log of the length of its edges within the frame.
small         How far it is smaller than its stored view, as a log.
contradicted  The share of the edge points with neither an edge nor their colour.
shading       The correlation of the spots' brightness with that expected.
leak          How much of the outline has the object's colour outside it too.
bend          How far the bumps moved it, in the view's pixels.
============  ======================================================================

A measure that is called "shown" leaves out the side that fits worst, as if hidden.
"""

import numpy as np
from numpy.typing import NDArray

from skviews._core.nearest import squared_norms
from skviews._io.pictures import LUMA
from skviews.recognizer._locating.aligning.fit import BUMPS, RADIUS, SQUEEZE, Fit
from skviews.recognizer._locating.occlusion import shown
from skviews.recognizer._locating.scene import COLOUR

#: An edge point with less support has found nothing.
LOST = 0.15
#: The variance of a flat surface, in squared levels.
FLAT = 9


def rough_evidence(fit: Fit) -> dict[str, NDArray]:
    """Give the measures that are cheap enough for every proposal."""
    return _rough(fit, _surface(fit)[0])


def close_evidence(fit: Fit, cuts: NDArray) -> dict[str, NDArray]:
    """Add those of the part that shows best, and of the ground round the outline."""
    agreement, seen, expected = _surface(fit)
    edges, spots = _best_shown(fit, agreement, cuts)
    places, bare = fit.edge_places, fit.bare_support
    inside = fit.read(places + fit.normals * fit.insets[:, None])[0]
    outside = fit.read(places - fit.normals * (fit.insets[:, None] + 1))[0]
    within, beyond = (
        _likeness(side[..., COLOUR], fit.colours, fit.tolerances)
        for side in (inside, outside)
    )
    return _rough(fit, agreement) | {
        "shown lost": _mean(fit.support < LOST, edges),
        "shown contradicted": _mean((1 - within) * (1 - bare), edges),
        "shown shading": _correlation(seen @ LUMA, expected @ LUMA, spots),
        "leak": _mean(beyond, fit.edges["outline"] * fit.framed),
        "bend": np.sqrt(np.square(abs(fit.warps[:, BUMPS:])).mean(axis=1)) / fit.steps,
    }


def size_evidence(fit: Fit, lengths: NDArray, poses: NDArray) -> dict[str, NDArray]:
    """Say how much there is to see of sketches whose edges have these `lengths`."""
    return {
        "length": np.log(1 + lengths * fit.framed.mean(axis=1)),
        "small": -np.log(abs(poses)).clip(max=0),
    }


def _rough(fit: Fit, agreement: NDArray) -> dict[str, NDArray]:
    return {
        "lost": _mean(fit.support < LOST, fit.framed),
        "miscoloured": (fit.bare_support - fit.support).mean(axis=1),
        "surface": agreement.mean(axis=1),
        "creases": 1 - fit.edges["outline"].mean(axis=1),
        "squeeze": abs(fit.warps[:, SQUEEZE]) / (RADIUS * fit.steps),
    }


def _surface(fit: Fit) -> tuple[NDArray, NDArray, NDArray]:
    """Give each spot's agreement in 0..1, and its colours as seen and as expected."""
    values, framed = fit.read(fit.spot_places)
    expected, tolerances = fit.expect(fit.spots)
    seen = values[..., COLOUR]
    return framed * _likeness(seen, expected, tolerances), seen, expected


def _likeness(seen: NDArray, expected: NDArray, tolerances: NDArray) -> NDArray:
    """Go from 1 for equal colours towards 0; a change of hue counts fourfold."""
    errors = seen - expected
    squares = 4 / 3 * squared_norms(errors) - np.square(errors.sum(axis=-1)) / 3
    return 1 / (1 + squares / np.square(tolerances))


def _best_shown(fit: Fit, agreement: NDArray, cuts: NDArray) -> tuple[NDArray, NDArray]:
    """Weigh edges and spots by 0 on the side that it helps most to suppose hidden."""
    edges = shown(fit.edges["at"], cuts) * fit.framed[:, None]
    spots = shown(fit.spots["at"], cuts) * fit.read(fit.spot_places)[1][:, None]
    merits = _mean(fit.support[:, None], edges) + _mean(agreement[:, None], spots) / 2
    best = np.arange(len(merits)), merits.argmax(axis=1)
    return edges[best], spots[best]


def _mean(values: NDArray, weights: NDArray) -> NDArray:
    return (values * weights).sum(axis=-1) / (weights.sum(axis=-1) + 1)


def _correlation(a: NDArray, b: NDArray, weights: NDArray) -> NDArray:
    """Give Pearson's correlation, shrunk to 0 where either is nearly flat."""
    a, b = (values - _mean(values, weights)[:, None] for values in (a, b))
    spreads = (_mean(a * a, weights) + FLAT) * (_mean(b * b, weights) + FLAT)
    return _mean(a * b, weights) / np.sqrt(spreads)
