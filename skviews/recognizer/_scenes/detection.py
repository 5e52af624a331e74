"""What `ViewRecognizer.locate` reports."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

#: The default threshold on a detection's score.
THRESHOLD = 0.5


@dataclass(frozen=True, eq=False)
class Detection:
    """A known object in a scene, from `ViewRecognizer.locate` or `refine_pose`.

    Attributes
    ----------
    label : object
        The object's name.
    probability : float
        Its probability among the known objects that were tried at this place.
    runner_up : object
        The likeliest other one; None if no other came into question.
    score : float
        From 0 to 1: how likely it is that this object is there, rather than clutter
        or an unknown object.
    known : bool
        Whether `score` reaches the default threshold, 0.5.
    azimuth, elevation, roll : float
        In degrees; NaN if no view of the object has a viewpoint.
    viewpoint_std : float
        How far the viewpoint may be wrong, in degrees. It is large when the object
        fits about as well from elsewhere.
    box : tuple of int
        x0, y0, x1, y1, hidden parts included but ending at the frame: the object fills
        ``scene[y0:y1, x0:x1]``.
    mask : ndarray of bool of shape (h, w)
        The object's pixels in the scene, hidden ones included.
    pose : ndarray of shape (4, 4)
        From the mesh's frame to the camera's, as from `predict_pose`. The translation
        is NaN without a camera, and all is NaN for an object with no mesh.
    visible : float
        The share of `mask` that shows, the frame's edge counted as hiding.

    Examples
    --------
    >>> from skviews import ViewRecognizer
    >>> from skviews.datasets import make_chairs, make_scenes
    >>> views = make_chairs(1, 20, size=128, renderer="software")
    >>> model = ViewRecognizer().fit(views.images, views.target, views.viewpoints)
    >>> scenes = make_scenes(views, 1, n_objects=1, n_distractors=0, random_state=0)
    >>> [found] = model.locate(scenes.images[0])
    >>> found.known, found.mask.shape
    (True, (480, 640))
    """

    label: Any
    probability: float
    runner_up: Any
    score: float
    known: bool
    azimuth: float
    elevation: float
    roll: float
    viewpoint_std: float
    box: tuple[int, int, int, int]
    mask: NDArray = field(repr=False)
    pose: NDArray = field(default_factory=lambda: np.full((4, 4), np.nan), repr=False)
    visible: float = 1.0
