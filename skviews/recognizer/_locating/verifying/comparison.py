"""A synthesised view laid on the ground round it, and compared with the scene.

The chief measure is a log likelihood ratio of gradients: how much smaller they become
once the view's are subtracted. It is 0 wherever the scene is flat, grows with each edge
that the view explains, and falls with each that it adds. Each measure
is a mean over the pixels that it concerns:

=========  ==========================================================================
explained  That log likelihood ratio.
direction  Whether the scene's edges run along the outline, from -1 to 1.
edged      Whether the outline lies on any edge at all.
creases    How well the edges within the outline are matched.
colour     How well the colours are matched.
ground     Whether a pixel looks more like the ground than like the view.
=========  ==========================================================================
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from skviews._image.segmentation.filters import blur, dilate
from skviews._image.segmentation.planes import inpaint
from skviews._io.pictures import LUMA
from skviews.recognizer._locating.gradients import erode, gradient, squared
from skviews.recognizer._locating.lighting import Light
from skviews.recognizer._locating.occlusion import cut_lines, shown

#: The energy of the gradients of noise, in squared levels a pixel.
NOISE = 4
#: The energy of an edge that counts half.
FAINT_EDGE = 9
#: Every mean counts this many more pixels of 0, so that a few prove little.
BLANK_PIXELS = 5
#: The root of the area of a usual view, in pixels.
USUAL_EXTENT = 40
#: A view that covers fewer pixels of the frame than this cannot be judged.
MIN_AREA = 20


class Comparison:
    """`seen` planes against a view's `paint` (colour times coverage) and `cover`."""

    def __init__(
        self, seen: NDArray, framed: NDArray, paint: NDArray, cover: NDArray
    ) -> None:
        self.seen, self.framed, self.cover = seen, framed, cover
        self.solid = erode(cover)
        #: How surely each pixel shows the object's own colour, unmixed.
        self.core = cover**8 * (0.03 + self.solid**4) * framed
        self.figure = self._lit(paint / (cover + 1e-3))
        self.ground = _ground(seen, dilate(cover) < 0.15)
        self.expected = self.ground + cover * (self.figure - self.ground)
        self.slopes = np.array([gradient(plane) for plane in seen])
        self.expected_slopes = np.array([gradient(plane) for plane in self.expected])
        self.energy = squared(self.slopes).mean(axis=0)
        self.expected_energy = squared(self.expected_slopes).mean(axis=0)
        self.errors = np.square(seen - self.expected).mean(axis=0)
        tolerance = 3 + 0.02 * seen.mean(axis=0) + 0.5 * np.sqrt(self.expected_energy)
        #: How well each pixel's colour is matched, in 0..1.
        self.agreement = 1 / (1 + self.errors / np.square(3 * tolerance))

    def evidence(self) -> dict[str, float]:
        """Give what the final weights ask for."""
        whole, visible, hidden = self._means()
        extent = float(np.sqrt((self.cover * self.framed).sum()))
        return {
            "all explained": whole["explained"],
            "all edged": whole["edged"],
            "all creases": whole["creases"],
            "visible ground": visible["ground"],
            "total explained": extent * visible["explained"] / USUAL_EXTENT,
            # Something in front spoils one side alone, and its outline too. A
            # look-alike with a gap there keeps the outline.
            "hidden": visible["colour"] - hidden["colour"],
            "hollow": max(hidden["direction"], 0) * (1 - hidden["colour"]),
        }

    def _means(self) -> Iterator[dict[str, float]]:
        """Average each measure over the whole view, the part that shows, the rest.

        The part that shows is the one whose outline and colours fit best.
        """
        measures = self._measures()
        y, x = np.nonzero(dilate(dilate(self.cover)) > 0.05)
        points = (x + 1j * y).astype(np.complex64)
        values, weights = np.array(list(measures.values()))[..., y, x].swapaxes(0, 1)
        sides = shown(points, cut_lines(points[::3]))
        parts = np.vstack([sides, 1 - sides, np.ones_like(sides[:1])])
        means = (values * weights) @ parts.T / (weights @ parts.T + BLANK_PIXELS)
        table = dict(zip(measures, means, strict=True))
        best = (table["direction"] + 2 * table["colour"])[: len(sides)].argmax()
        for part in (-1, best, len(sides) + best):
            yield {name: float(row[part]) for name, row in table.items()}

    def _measures(self) -> dict[str, tuple[NDArray, NDArray]]:
        """Give maps of how well each pixel fits, and of how much it counts."""
        cover, seen, expected = self.cover, self.energy, self.expected_energy
        left = squared(self.slopes - self.expected_slopes).mean(axis=0)
        likeness = 1 - left / (seen + expected + 1)
        across = gradient(cover)
        rim = abs(across) * self.framed
        normal = across.conj() * (1 / (abs(across) + 1e-6))
        along = np.square((self.slopes * normal).real).mean(axis=0)
        inner, body = self.solid**4 * self.framed, cover**2 * self.framed
        off_ground = np.square(self.seen - self.ground).mean(axis=0)
        return {
            "explained": (
                np.log((seen + NOISE) / (left + NOISE)),
                dilate(cover) * self.framed,
            ),
            "direction": ((2 * along - seen) / (seen + NOISE), rim),
            "edged": (seen / (seen + FAINT_EDGE), rim),
            "creases": (likeness, inner * expected / (expected + FAINT_EDGE)),
            "colour": (self.agreement, self.core),
            "ground": ((self.errors > off_ground / 2 + 30).astype(np.float32), body),
        }

    def _lit(self, colour: NDArray) -> NDArray:
        """Fit the scene's light, and give the view's colours in it."""
        stored, seen = (
            np.broadcast_to(planes, (3, *self.cover.shape)).reshape(3, -1).T
            for planes in (colour, self.seen)
        )
        doubt = abs(gradient((stored @ LUMA).reshape(self.cover.shape))).ravel()
        core = self.core.ravel()
        used = np.flatnonzero(core >= 0.01 * core.max())[::2]
        self.light = Light.fit(stored[used], seen[used], doubt[used], core[used])
        return self.light.on(stored).T.reshape(3, *self.cover.shape)[: len(self.seen)]


def _ground(seen: NDArray, known: NDArray) -> NDArray:
    """Carry the ground in under the object, from the nearest pixels that show it."""
    share = blur(blur(known[None].astype(np.float32)))
    return (blur(blur(seen * known)) + 0.02 * inpaint(seen, known)) / (share + 0.02)
