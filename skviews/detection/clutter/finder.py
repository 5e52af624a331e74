"""The path of a cluttered scene: scan, propose, refine and verify."""

from collections.abc import Sequence
from operator import methodcaller
from typing import Self

import numpy as np
from numpy.typing import NDArray

from skviews._core.parallel import map_items
from skviews.detection.clutter.candidates import Candidate
from skviews.detection.clutter.cells import scan_cells
from skviews.detection.clutter.colors import color_histogram
from skviews.detection.clutter.meshes import FindableMesh
from skviews.detection.clutter.scan import Scanner
from skviews.detection.clutter.scene import Scene
from skviews.detection.clutter.search import SceneSearch
from skviews.detection.clutter.weights import Weights


class Finder:
    """A catalogue's objects. All but `prepared` need their templates."""

    scanner: Scanner
    #: Each template's RMS radius: in pixels at a scale of 1, and in mesh units.
    radii: NDArray

    def __init__(self, objects: Sequence[FindableMesh]) -> None:
        self.objects = objects

    def prepared(self, n_jobs: int | None) -> Self:
        """Make the templates, unless that is done."""
        if not hasattr(self, "scanner"):
            sets = list(
                map_items(methodcaller("describe"), self.objects, n_jobs=n_jobs)
            )
            colors = [each.colors for each in self.objects]
            pairs = zip(self.objects, sets, strict=True)
            self.radii = np.hstack([each.radii(templates) for each, templates in pairs])
            self.scanner = Scanner(
                sets, [each and color_histogram(*each) for each in colors]
            )
        return self

    def candidates(
        self,
        scene: Scene,
        radii: NDArray,
        weights: Weights,
        n_jobs: int | None,
        taken: NDArray | None = None,
    ) -> list[Candidate]:
        """Give the finished candidates. None starts on the mask `taken`."""
        cells = scan_cells(scene, radii, n_jobs)
        if cells is not None and taken is not None:
            x, y = cells.centroids.clip(0, scene.size - 1).astype(int).T
            cells = cells.take(~taken[y, x])
        if cells is None or not len(cells.radii):
            return []
        proposals = self.scanner.propose(scene, cells, radii, weights.scan, n_jobs)
        return SceneSearch(scene, self.objects, proposals, weights, n_jobs).run()
