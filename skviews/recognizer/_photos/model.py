"""All that a recogniser learns from pictures, behind one class."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from skviews._core.labels import encode_labels
from skviews._image.background import Background
from skviews._image.crop_stacks import crop_all, with_channels
from skviews._io.pictures import is_tiny
from skviews._io.sources import Pictures
from skviews.features import ViewDescriptor
from skviews.recognizer._locating.locator import Locator
from skviews.recognizer._matcher import ViewMatcher
from skviews.recognizer._photos.any_roll import AnyRollEnsemble
from skviews.recognizer._photos.ensemble import Ensemble, Predictions
from skviews.recognizer._photos.exemplars import Exemplars, make_exemplars
from skviews.recognizer._photos.features import fit_features
from skviews.recognizer._photos.second_look import (
    CONFIDENT,
    add_detection,
    crop_again,
    is_worthwhile,
)
from skviews.recognizer._photos.self_test import choose_threshold, find_confusable
from skviews.recognizer._photos.viewpoints import NO_POSE, Pose, find_pose
from skviews.recognizer._views import StoredViews

#: Raise it with any change to the descriptor or to the meaning of a learnt array.
METHOD = 1
#: From this `max_roll`, shading differs so much from the stored views' that edges
#: are matched too.
LARGE_ROLL = 45.0
#: The fields of `Exemplars`, and their names in a model file.
SAVED = {"rows": "rows", "sources": "sources", "rolls": "rolls", "rotated": "swung"}


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a `PhotoModel` makes of some pictures, and the crops that it rests on."""

    predictions: Predictions
    images: NDArray
    masks: NDArray

    @property
    def probabilities(self) -> NDArray:
        """``(n, classes)``: each class's probability, if the object is a known one."""
        return self.predictions.probabilities

    @property
    def scores(self) -> NDArray:
        """``(n, classes)``: near 1 for a typical view of a class, else near 0."""
        return self.predictions.scores


class PhotoModel:
    """Names and viewpoints from stored views. Make one with `learn` or `restore`."""

    #: The score from which an object is known.
    threshold: float
    #: The pairs of labels that the model cannot tell apart.
    confusable: list[tuple]

    def __init__(
        self,
        views: StoredViews,
        features: Any,
        exemplars: Exemplars,
        *,
        classifier: Any,
        max_roll: float,
        is_default: bool,
        work: dict[str, Any],
    ) -> None:
        """Build all that is quick to derive from fitted features and exemplars."""
        self.views, self.features, self.max_roll = views, features, max_roll
        self.classes, codes = encode_labels(views.labels, min_classes=1)
        self.ensemble: Ensemble
        if is_default and max_roll >= LARGE_ROLL and not is_tiny(views.images):
            self.ensemble = AnyRollEnsemble(
                features, exemplars, codes, max_roll, views, **work
            )
        else:
            self.ensemble = Ensemble(features, exemplars, codes, classifier, max_roll)
        self.lcv = self.locator = None
        if not is_tiny(views.images):
            self.lcv = ViewMatcher(views)
            self.locator = Locator(views, self.lcv, max_roll)

    @classmethod
    def learn(
        cls,
        views: StoredViews,
        *,
        features: Any,
        classifier: Any,
        max_roll: float,
        seed: int,
        n_jobs: int | None,
        verbose: bool,
    ) -> Self:
        """Learn from at least one view; the arguments are `ViewRecognizer`'s."""
        codes = encode_labels(views.labels, min_classes=1)[1]
        default = ViewDescriptor(n_jobs=n_jobs, random_state=seed)
        fitted = default if features is None else clone(features)
        fitted = fit_features(fitted, views, codes)
        work = _work("Describing", n_jobs, verbose)
        model = cls(
            views,
            fitted,
            make_exemplars(fitted, views, max_roll, seed, **work),
            classifier=classifier,
            max_roll=max_roll,
            is_default=features is None and classifier is None,
            work=_work("Indexing edges", n_jobs, verbose),
        )
        model.threshold = choose_threshold(model.ensemble, views, seed)
        pairs = find_confusable(model.ensemble, views, seed)
        model.confusable = [tuple(model.classes[list(p)].tolist()) for p in pairs]
        return model

    def state(self) -> tuple[dict[str, Any], dict[str, NDArray]]:
        """Give a model file's header entries, and its ``learnt/`` arrays.

        The entry ``features`` is the estimator itself, for the file to encode.
        """
        header = {
            "method": METHOD,
            "features": self.features,
            "threshold": self.threshold,
            "confusable": self.confusable,
        }
        is_ours = isinstance(self.features, ViewDescriptor)
        if not is_ours or self.features.components_ is None:
            return header, {}
        exemplars = self.ensemble.exemplars
        arrays = {name: getattr(exemplars, field) for field, name in SAVED.items()} | {
            "mean": self.features.mean_,
            "components": self.features.components_,
        }
        return header, {f"learnt/{name}": array for name, array in arrays.items()}

    @classmethod
    def restore(
        cls,
        views: StoredViews,
        header: Mapping[str, Any],
        arrays: Mapping[str, NDArray],
        *,
        features: Any,
        classifier: Any,
        max_roll: float,
        seed: int,
        n_jobs: int | None,
        verbose: bool,
    ) -> Self:
        """Undo `state`. A state of another `METHOD` is learnt again from `views`."""
        if header["method"] != METHOD or "learnt/rows" not in arrays:
            return cls.learn(
                views,
                features=features,
                classifier=classifier,
                max_roll=max_roll,
                seed=seed,
                n_jobs=n_jobs,
                verbose=verbose,
            )
        fitted = header["features"]
        fitted.n_channels_ = views.images.shape[3] if fitted.color else 1
        fitted.mean_ = arrays["learnt/mean"]
        fitted.components_ = arrays["learnt/components"]
        model = cls(
            views,
            fitted,
            Exemplars(**{f: arrays[f"learnt/{name}"] for f, name in SAVED.items()}),
            classifier=classifier,
            max_roll=max_roll,
            is_default=features is None and classifier is None,
            work=_work("Indexing edges", n_jobs, verbose),
        )
        model.threshold = float(header["threshold"])
        model.confusable = [tuple(pair) for pair in header["confusable"]]
        return model

    def examine(
        self, pictures: Pictures, *, background: Background, second_look: bool
    ) -> Evidence:
        """Crop one chunk of pictures, and weigh every class in each."""
        images, masks, _ = crop_all(pictures, background=background)
        images = with_channels(images, self.views.images.shape[3])
        evidence = Evidence(self.ensemble.predict(images, masks), images, masks)
        suited = is_worthwhile(self.locator, len(self.classes))
        if second_look and suited and self.ensemble.classifier is None:
            for i in np.flatnonzero(
                evidence.probabilities.max(axis=1) < CONFIDENT
            ).tolist():
                self._look_again(evidence, i, pictures[i], background)
        return evidence

    def viewpoints(self, evidence: Evidence, codes: NDArray) -> dict[str, NDArray]:
        """Give the columns of `Pose`, if picture i shows the class ``codes[i]``.

        A code of -1 gives NaN, and view -1.
        """
        poses = [
            NO_POSE if code < 0 else self._pose(evidence, i, code)
            for i, code in enumerate(codes)
        ]
        return {
            name: np.array([getattr(pose, name) for pose in poses], dtype=kind)
            for name, kind in Pose.__annotations__.items()
        }

    def _pose(self, evidence: Evidence, i: int, code: int) -> Pose:
        neighbours = self.ensemble.neighbours(evidence.predictions, i, code)
        image, mask = evidence.images[i], evidence.masks[i]
        return find_pose(self.lcv, self.views.viewpoints, image, mask, neighbours)

    def _look_again(
        self, evidence: Evidence, i: int, picture: NDArray, background: Background
    ) -> None:
        """Replace row i of `evidence`, if the locator gives a better crop."""
        if not (
            self.locator and (found := crop_again(picture, background, self.locator))
        ):
            return
        crop, detection = found
        images, masks = evidence.images, evidence.masks
        images[i] = with_channels(crop.image[None], images.shape[3])[0]
        masks[i] = crop.mask
        again = self.ensemble.predict(images[i, None], masks[i, None])
        add_detection(again, detection, int(self.classes.searchsorted(detection.label)))
        for name in Predictions._fields:
            getattr(evidence.predictions, name)[i] = getattr(again, name)[0]


def _work(title: str, n_jobs: int | None, verbose: bool) -> dict[str, Any]:
    return {"n_jobs": n_jobs, "progress": title if verbose else None}
