"""The path of a picture when the object and a nearby pose are given."""

import numpy as np
from numpy.typing import NDArray

from skviews.detection.hypotheses import Hypothesis
from skviews.detection.matching import FROM_TEMPLATE, Search
from skviews.detection.proposals import with_margin
from skviews.detection.retrieval import Retriever
from skviews.detection.verification import Verifier
from skviews.detection.weights import Weights
from skviews.detection.windows import Picture, Window
from skviews.geometry import make_poses, transform_points
from skviews.pose.refinement import fit_edges

#: The room round the given pose in which its object is sought.
MARGIN = 0.15


def track(
    retriever: Retriever, weights: Weights, picture: Picture, pose: NDArray
) -> Search:
    """Refine a retriever's only mesh, from a pose before a calibrated camera."""
    (model,) = retriever.models
    pose = model.shape_pose(pose)
    points = picture.camera.project(transform_points(pose, model.shape.vertices))
    box = np.r_[points.min(axis=0), points.max(axis=0)] + 0.5
    if not ((box[:2] < picture.frame[2:]) & (box[2:] > 0)).all():
        raise ValueError(
            "In this pose the mesh is outside the picture, or not wholly in front of "
            "the camera. Check the pose's units and direction."
        )
    window = Window.from_box(picture, with_margin(box, MARGIN))
    seen = make_poses(window.rotation.T, np.zeros(3)) @ pose
    matches = retriever.match(window, None)
    found = Hypothesis(0, model, window, seen, window.intrinsics, matches.best[0])
    for reaches in (2 * FROM_TEMPLATE, FROM_TEMPLATE):
        found.refine(fit_edges, found.render()[1], window.geometry, reaches, 200)
    search = Search(retriever, weights, matches, Verifier(window), None, [found])
    search.verify(found)
    search.verify(found)
    search.polish(found)
    return search
