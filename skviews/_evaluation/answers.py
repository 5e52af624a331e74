"""A recogniser's answers about a picture or a video, as one row for each object."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from sklearn.utils import Bunch

from skviews._image.boxes import box_iou
from skviews.recognizer import ViewRecognizer

#: A tracked pose gives way to a fresh one whose score is higher by this much.
SCORE_MARGIN = 0.1
#: Two boxes with this intersection over union are at one place.
SAME_PLACE = 0.5
#: A track ends after so many frames in which its object was not also found afresh.
MAX_UNCONFIRMED = 15
#: The default threshold of `locate`.
SCENE_THRESHOLD = 0.5


class Track(NamedTuple):
    """A mesh's pose in the last frame, and the camera to which that refers."""

    label: Any
    pose: NDArray
    camera: Any
    #: The frames since a fresh answer last agreed with it.
    unconfirmed: int = 0


@dataclass(frozen=True)
class Question:
    """What is asked of a model: the one object in a picture, or all in a scene."""

    model: ViewRecognizer
    is_scene: bool
    #: The keyword arguments of `locate` if `is_scene`, and else of `recognize`.
    options: dict[str, Any]

    def ask(self, picture: Any) -> list[Bunch]:
        """Give a row for each object in a picture or path."""
        if self.is_scene:
            return list(map(self._row, self.model.locate(picture, **self.options)))
        answers = self.model.recognize([picture], **self.options, return_pose=True)
        return [Bunch(**{name: column[0] for name, column in answers.items()})]

    def follow(
        self, frames: Iterable[tuple[float, NDArray]]
    ) -> Iterator[tuple[int, float, list[Bunch]]]:
        """Yield each frame's number, time and rows, with poses refined from the last.

        Each frame is also asked about afresh, so that a track outlives neither a cut
        nor a change of object.
        """
        tracks: list[Track] = []
        for number, (seconds, pixels) in enumerate(frames):
            frame = Image.fromarray(pixels)  # It is then reduced, as a file would be.
            rows, kept = self.ask(frame), []
            for track in tracks:
                followed = self._refined(frame, track)
                if not (followed and (merged := self._merged(followed, rows))):
                    continue
                age = 0 if followed.pop("is_confirmed") else track.unconfirmed + 1
                if age <= MAX_UNCONFIRMED:
                    rows = merged
                    kept.append(Track(track.label, followed.pose, track.camera, age))
            fresh = [row for row in rows if not row.setdefault("tracked", False)]
            tracks = kept + [t for row in fresh if (t := self._started(frame, row))]
            yield number, seconds, sorted(rows, key=lambda row: -row.score)

    def _row(self, detection: Any) -> Bunch:
        row = Bunch(**{f.name: getattr(detection, f.name) for f in fields(detection)})
        if self.is_scene:
            row.known = row.score >= self.options.get("threshold", SCENE_THRESHOLD)
        else:
            row.known = row.score >= self.model.threshold_
        return row

    def _started(self, frame: Any, row: Bunch) -> Track | None:
        """Begin to follow a known mesh. A lone object needs no calibrated camera."""
        if not (row.known and row.label in self.model.symmetries_):
            return None
        if np.isfinite(row.pose).all():
            return Track(row.label, row.pose, self.options["camera"])
        if self.is_scene:
            return None
        labels, poses, camera = self.model._fitted_poses(frame, None, None)
        return Track(labels[0], poses[0], camera)

    def _refined(self, frame: Any, track: Track) -> Bunch | None:
        try:
            row = self._row(self.model.refine_pose(frame, *track[:3]))
        except ValueError:  # The mesh has left the picture.
            return None
        return Bunch(**row, tracked=True, is_confirmed=False) if row.known else None

    def _merged(self, followed: Bunch, rows: list[Bunch]) -> list[Bunch] | None:
        """Put a followed object in place of those found there; None if one beats it."""
        others = []
        for row in rows:
            if self.is_scene and box_iou(row.box, followed.box) < SAME_PLACE:
                others.append(row)
            elif row.label == followed.label:
                if row.score > followed.score + SCORE_MARGIN or row.get("tracked"):
                    return None
                followed.update(probability=row.probability, runner_up=row.runner_up)
                followed.is_confirmed = row.known
            elif row.known:
                return None
        return [*others, followed]
