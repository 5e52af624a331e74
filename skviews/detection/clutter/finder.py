"""The path of a cluttered scene: scan, propose, refine and verify."""

from collections.abc import Sequence
from functools import cached_property
from operator import methodcaller

import numpy as np
from numpy.typing import NDArray

from skviews._core.parallel import map_items
from skviews.detection.clutter.candidates import Candidate, Findable
from skviews.detection.clutter.cells import scan_cells
from skviews.detection.clutter.colors import color_histogram
from skviews.detection.clutter.scan import Scanner
from skviews.detection.clutter.scene import Scene
from skviews.detection.clutter.search import SceneSearch
from skviews.detection.windows import Picture


class Finder:
    """Makes the objects' templates when they are first needed. Threads may share it."""

    def __init__(self, objects: Sequence[Findable], n_jobs: int | None) -> None:
        self.objects, self.n_jobs = objects, n_jobs

    @cached_property
    def scanner(self) -> Scanner:
        """The index of all templates."""
        sets = list(
            map_items(methodcaller("describe"), self.objects, n_jobs=self.n_jobs)
        )
        colors = [None if each.is_grey else each.colors for each in self.objects]
        return Scanner(sets, [each and color_histogram(*each) for each in colors])

    @cached_property
    def radii(self) -> NDArray:
        """Each template's RMS radius: in pixels at a scale of 1, and in mesh units."""
        pairs = zip(self.objects, self.scanner.sets, strict=True)
        return np.hstack([each.radii(templates) for each, templates in pairs])

    def scene(self, picture: Picture) -> Scene:
        """Prepare a picture. Its colours count unless the whole catalogue is grey."""
        return Scene(picture, in_color=not all(each.is_grey for each in self.objects))

    def candidates(
        self,
        scene: Scene,
        radii: NDArray,
        weights: NDArray,
        taken: NDArray | None = None,
    ) -> list[Candidate]:
        """Give the finished candidates. None starts on the mask `taken`."""
        cells = scan_cells(scene, radii, self.n_jobs)
        if cells is not None and taken is not None:
            x, y = cells.centroids.clip(0, scene.size - 1).astype(int).T
            cells = cells.take(~taken[y, x])
        if cells is None or not len(cells.radii):
            return []
        proposals = self.scanner.propose(scene, cells, radii, weights, self.n_jobs)
        return SceneSearch(scene, self.objects, proposals, self.n_jobs).run()
