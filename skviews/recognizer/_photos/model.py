"""All that a recogniser learns from pictures, behind one class."""

from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from skviews._core.cache import Cache
from skviews._core.labels import encode_labels, is_among, label_array
from skviews._image.background import Background
from skviews._image.crop_stacks import crop_all, with_channels
from skviews._io.pictures import is_tiny
from skviews._io.sources import Pictures
from skviews.features import ViewDescriptor
from skviews.recognizer._locating.locator import Locator
from skviews.recognizer._matcher import ViewMatcher
from skviews.recognizer._photos.custom import fit_features
from skviews.recognizer._photos.ensemble import THRESHOLD, Ensemble, Predictions
from skviews.recognizer._photos.exemplars import Copies, Exemplars, make_exemplars
from skviews.recognizer._photos.retrieval import ViewRetriever
from skviews.recognizer._photos.second_look import (
    CONFIDENT,
    add_detection,
    crop_again,
    is_worthwhile,
)
from skviews.recognizer._photos.viewpoints import NO_POSE, Pose, find_pose
from skviews.recognizer._views import StoredViews

#: Raise it with any change to the descriptor or to the meaning of a learnt array.
METHOD = 3
#: From this `max_roll`, shading differs so much from the stored views' that edges
#: are matched too.
LARGE_ROLL = 45.0
#: The metric is learnt again once this share of the views, or of the objects, has
#: come or gone.
MAX_CHANGE = 0.2


class Options(NamedTuple):
    """The arguments of `ViewRecognizer` that concern photos."""

    features: Any
    classifier: Any
    max_roll: float
    seed: int
    n_jobs: int | None
    verbose: bool

    @property
    def fingerprint(self) -> str:
        """Equal for options that learn the same kind of model."""
        parts = (None if p is None else (type(p), p.get_params()) for p in self[:2])
        return repr([*parts, float(self.max_roll)])

    def describe(
        self,
        descriptor: ViewDescriptor,
        custom: Any,
        views: StoredViews,
        copies: Copies,
    ) -> Exemplars:
        """Do `make_exemplars`."""
        arguments = descriptor, custom, views, copies, self.max_roll, self.seed
        return make_exemplars(*arguments, **self.work("Describing"))

    def work(self, title: str) -> dict[str, Any]:
        """Give the keyword arguments of a parallel map."""
        return {"n_jobs": self.n_jobs, "progress": title if self.verbose else None}


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a `PhotoModel` makes of some pictures, and the crops that it rests on."""

    predictions: Predictions
    images: NDArray
    masks: NDArray
    #: What made the predictions.
    ensemble: Ensemble

    @property
    def probabilities(self) -> NDArray:
        """``(n, classes)``: each class's probability, if the object is a known one."""
        return self.predictions.probabilities

    @property
    def scores(self) -> NDArray:
        """``(n, classes)``: the probability that it is a class, and no stranger."""
        return self.predictions.scores


class PhotoModel:
    """Names and viewpoints from stored views. Make one with `learn` or `restore`.

    A model never changes: `extended`, `without` and `renamed` give another.
    """

    #: The score from which an object is known.
    threshold = THRESHOLD
    #: The pairs of labels that the model cannot tell apart.
    confusable: list[tuple]
    #: The share of the catalogue that has changed since the metric was learnt.
    change: float = 0.0

    def __init__(
        self,
        views: StoredViews,
        descriptor: ViewDescriptor,
        custom: Any,
        exemplars: Exemplars,
        options: Options,
    ) -> None:
        """Build all that is quick to derive. `custom` is the user's own `features`."""
        self.features = descriptor if custom is None else custom
        self.max_roll = options.max_roll
        self._options, self._fingerprint = options, options.fingerprint
        codes = self._set_views(views)
        self.ensemble = Ensemble(
            descriptor, custom, options.classifier, exemplars, codes, self.max_roll
        )
        if self.max_roll >= LARGE_ROLL:
            self.ensemble = self._with_edges(self.max_roll)

    @classmethod
    def learn(cls, views: StoredViews, **arguments: Any) -> Self:
        """Learn from at least one view. `arguments` are the fields of `Options`."""
        options, custom = Options(**arguments), None
        descriptor = ViewDescriptor(n_jobs=options.n_jobs, random_state=options.seed)
        if isinstance(options.features, ViewDescriptor):
            descriptor = clone(options.features)
        elif options.features is not None:
            custom = fit_features(options.features, views)
        codes = encode_labels(views.labels, min_classes=1)[1]
        descriptor.fit_crops(views.images, views.masks, codes)
        exemplars = options.describe(descriptor, custom, views, Copies.suited_to(views))
        model = cls(views, descriptor, custom, exemplars, options)
        model._set_confusable([], changed=model.classes)
        return model

    def extended(self, views: StoredViews, **arguments: Any) -> Self:
        """Give a model with further `views`. `arguments` are as for `learn`."""
        model, options = copy(self), self._options._replace(**arguments)
        model._options = options
        has_new_colour = views.images.shape[3] > self.views.images.shape[3]
        if has_new_colour or options.fingerprint != self._fingerprint:
            return self.learn(self.views.extended(views), **options._asdict())
        return model._edited(np.ones(len(self.views.labels), bool), views)

    def without(self, labels: Iterable) -> Self | None:
        """Give a model without these objects, or None if none is left."""
        kept = ~is_among(self.views.labels, set(labels))
        return self._edited(kept, StoredViews.empty()) if kept.any() else None

    def renamed(self, mapping: Mapping) -> Self:
        """Give a model with new names. Objects that get the same name become one."""
        names = [mapping.get(name, name) for name in self.classes.tolist()]
        classes = label_array(names, "The catalogue")
        views = replace(self.views, labels=classes[self.ensemble.codes])
        if len(set(names)) < len(names):
            return self.learn(views, **self._options._asdict())
        model = copy(self)
        model.views, model.confusable = (
            views,
            [
                tuple(sorted(mapping.get(name, name) for name in pair))
                for pair in self.confusable
            ],
        )
        return model._edited(np.ones(len(views.labels), bool), StoredViews.empty())

    def state(self) -> tuple[dict[str, Any], dict[str, NDArray]]:
        """Give a model file's header entries, and its ``learnt/`` arrays.

        The entry ``features`` is the estimator itself, for the file to encode.
        """
        header = {
            "method": METHOD,
            "features": self.features,
            "confusable": self.confusable,
            "change": self.change,
        }
        is_ours = isinstance(self.features, ViewDescriptor)
        if not is_ours or self.features.components_ is None:
            return header, {}
        arrays = vars(self.ensemble.exemplars) | {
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
        **arguments: Any,
    ) -> Self:
        """Undo `state`. A state of another `METHOD` is learnt again from `views`."""
        if header["method"] != METHOD or "learnt/rows" not in arrays:
            return cls.learn(views, **arguments)
        fitted = header["features"]
        fitted.n_channels_ = views.images.shape[3] if fitted.color else 1
        fitted.mean_ = arrays["learnt/mean"]
        fitted.components_ = arrays["learnt/components"]
        exemplars = Exemplars(*(arrays[f"learnt/{f.name}"] for f in fields(Exemplars)))
        model = cls(views, fitted, None, exemplars, Options(**arguments))
        model.change = float(header["change"])
        model._set_confusable([tuple(pair) for pair in header["confusable"]])
        return model

    @property
    def lcv(self) -> ViewMatcher | None:
        """What refines viewpoints; None for tiny pictures."""
        if is_tiny(self.views.images):
            return None
        return self._cache.get("lcv", partial(ViewMatcher, self.views))

    @property
    def locator(self) -> Locator | None:
        """What finds the objects in scenes; None for tiny pictures."""
        if (lcv := self.lcv) is None:
            return None
        make = partial(Locator, self.views, lcv, self.max_roll)
        return self._cache.get("locator", make)

    def examine_crops(
        self, images: NDArray, masks: NDArray, any_roll: bool = False
    ) -> Evidence:
        """Weigh every class in crops such as `crop_all` gives.

        With `any_roll`, every roll is tried whatever `max_roll` is. The first such call
        indexes the stored views' edges.
        """
        ensemble = self.ensemble
        if any_roll and self.max_roll < 180:
            ensemble = self._cache.get("any roll", partial(self._with_edges, 180))
        images = with_channels(images, self.views.images.shape[3])
        return Evidence(ensemble.predict(images, masks), images, masks, ensemble)

    def examine(
        self, pictures: Pictures, *, background: Background, second_look: bool
    ) -> Evidence:
        """Crop one chunk of pictures, and weigh every class in each."""
        images, masks, _ = crop_all(pictures, background=background)
        evidence = self.examine_crops(images, masks)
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

    def _set_views(self, views: StoredViews) -> NDArray:
        """Store `views`, forget what was derived from others, and give their codes."""
        self.views, self._cache = views, Cache(None)
        self.classes, codes = encode_labels(views.labels, min_classes=1)
        return codes

    def _edited(self, kept: NDArray, added: StoredViews) -> Self:
        """Give a model of the views where `kept` is set, and of `added`."""
        model, options = copy(self), self._options
        views = (self.views if kept.all() else self.views.subset(kept)).extended(added)
        codes = model._set_views(views)
        model.change += max(
            (np.count_nonzero(~kept) + len(added.labels)) / len(kept),
            abs(len(model.classes) / len(self.classes) - 1),
        )
        if model.change >= MAX_CHANGE:
            return self.learn(views, **options._asdict())
        old = self.ensemble
        exemplars = old.exemplars.subset(slice(0))
        if len(added.labels):
            new = views.subset(slice(-len(added.labels), None))
            parts = old.descriptor, old.features
            exemplars = options.describe(*parts, new, old.exemplars.copies)
        model.ensemble = old.edited(kept, exemplars, codes, views)
        same = set(model.classes.tolist()) - set(added.labels.tolist())
        pairs = [pair for pair in self.confusable if same.issuperset(pair)]
        model._set_confusable(pairs, changed=added.labels)
        return model

    def _set_confusable(self, pairs: list[tuple], changed: Iterable = ()) -> None:
        """Store these pairs of labels, and find those that have a `changed` label."""
        codes = {name: code for code, name in enumerate(self.classes.tolist())}
        among = np.unique([codes[name] for name in changed])
        found = [(codes[first], codes[second]) for first, second in pairs]
        found = sorted(found + self.ensemble.find_confusable(among))
        self.ensemble.set_confusable(np.array(found, np.intp).reshape(-1, 2))
        self.confusable = [tuple(self.classes[list(pair)].tolist()) for pair in found]

    def _with_edges(self, max_roll: float) -> Ensemble:
        """Give the ensemble for a large roll."""
        ensemble = copy(self.ensemble)
        if not is_tiny(self.views.images):
            work = self._options.work("Indexing edges")
            retriever = ViewRetriever(self.views, ensemble.codes, max_roll, **work)
            ensemble.max_roll, ensemble.retriever = max_roll, retriever
        return ensemble

    def _pose(self, evidence: Evidence, i: int, code: int) -> Pose:
        neighbours = evidence.ensemble.neighbours(evidence.predictions, i, code)
        image, mask = evidence.images[i], evidence.masks[i]
        return find_pose(self.lcv, self.views.viewpoints, image, mask, *neighbours)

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
