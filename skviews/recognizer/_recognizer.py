"""Which known object a picture shows, and from where, with nothing to choose."""

from collections.abc import Callable
from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, _fit_context
from sklearn.utils import Bunch, Tags, check_random_state
from sklearn.utils._param_validation import HasMethods, Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from skviews._core.crop_stacks import crop_all, open_fitted
from skviews._core.files import StrPath
from skviews._core.ground import BACKGROUND_CONSTRAINT, Background
from skviews._core.labels import (
    UnknownLabelMixin,
    check_labels,
    with_unknown,
)
from skviews._core.sources import Pictures, check_one_each, map_parts, open_pictures
from skviews._core.viewpoints import check_viewpoints
from skviews.recognizer import _model_file
from skviews.recognizer._answers import Answerer, Columns
from skviews.recognizer._locating.claims import THRESHOLD
from skviews.recognizer._locating.detection import Detection
from skviews.recognizer._photos.model import PhotoModel
from skviews.recognizer._views import StoredViews


class ViewRecognizer(UnknownLabelMixin, BaseEstimator):
    """Tell which known object a picture shows, from where, or that it is unknown.

    Each picture is cropped as by :class:`ObjectCropper`, described, and classified
    among the stored views and virtual views of them. A linear combination of the
    nearest views then gives the viewpoint.

    Parameters
    ----------
    features : transformer, default=None
        Describes crops: uint8, 96 x 96, grey or RGB, the object on black.
        scikit-learn's own transformers get them as flat rows, and all others as a
        stack. None is :class:`ViewDescriptor`.
    classifier : classifier, default=None
        Names the described crops, by their indices in `classes_`. None is
        :class:`LocalRidgeClassifier`.
    max_roll : float, default=15
        How far, in degrees, an object may be turned in the picture; 180 is any angle.
        From 45, with the default `features` and `classifier`, edges are matched too.
    threshold : "auto" or float, default="auto"
        The score from which an object is known. "auto" is chosen in `fit`.
    unknown_label : object, default=None
        What `predict` gives for an object that is not known; None always gives a name.
    second_look : bool, default=True
        When the answer for a photo is in doubt, seek the object as `locate` does and
        cut it out again. It takes a few tenths of a second for such a photo, and needs
        36 or more views an object, at most 10,000 in all, a `max_roll` of at most 30,
        and no foreign `classifier`.
    background : {"auto", "white", "black"}, float or RGB triple, default="auto"
        The ground behind the objects, in 0..1. "auto" reads it from each picture.
    image_shape : tuple of int, default=None
        The (h, w) or (h, w, c) of pictures that come as flat rows.
    n_jobs : int, default=None
        How many chunks of pictures to work on at once.
    random_state : int, RandomState or None, default=0
        Seeds the virtual views.
    verbose : bool, default=False
        Show progress bars.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The objects' names.
    threshold_ : float
        The score from which an object is known.
    confusable_ : list of tuple
        The pairs of names that the model cannot tell apart, such as two objects that
        differ only in size.
    views_ : object
        The cropped training pictures, as `images`, `masks`, `labels` and `viewpoints`.
    features_ : transformer
        The fitted copy of `features`.

    Examples
    --------
    >>> from skviews import ViewRecognizer
    >>> from skviews.datasets import make_chair_meshes, render_views, view_sphere
    >>> chairs, options = make_chair_meshes(3), {"size": 128, "renderer": "software"}
    >>> views = render_views(chairs, view_sphere(89), **options)
    >>> model = ViewRecognizer().fit(views.images, views.target, views.viewpoints)
    >>> new = render_views(chairs, [[50, 25]], **options)
    >>> answer = model.recognize(new.images)
    >>> (answer.label == new.target).tolist(), answer.known.tolist()
    ([True, True, True], [True, True, True])
    >>> bool(abs(answer.azimuth - 50).max() < 3)
    True
    """

    __metadata_request__fit: ClassVar[dict] = {"viewpoints": True, "masks": True}
    __metadata_request__partial_fit: ClassVar[dict] = __metadata_request__fit

    _parameter_constraints: ClassVar[dict] = {
        "features": [HasMethods(["fit", "transform"]), None],
        "classifier": [HasMethods(["fit", "predict"]), None],
        "max_roll": [Interval(Real, 0, 180, closed="both")],
        "threshold": [
            StrOptions({"auto"}),
            Interval(Real, None, None, closed="neither"),
        ],
        "unknown_label": "no_validation",
        "second_look": ["boolean"],
        "background": BACKGROUND_CONSTRAINT,
        "image_shape": ["array-like", None],
        "n_jobs": [Integral, None],
        "random_state": ["random_state"],
        "verbose": ["verbose"],
    }

    def __init__(
        self,
        *,
        features: Any = None,
        classifier: Any = None,
        max_roll: float = 15,
        threshold: float | Literal["auto"] = "auto",
        unknown_label: Any = None,
        second_look: bool = True,
        background: Background = "auto",
        image_shape: tuple[int, ...] | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        self.features = features
        self.classifier = classifier
        self.max_roll = max_roll
        self.threshold = threshold
        self.unknown_label = unknown_label
        self.second_look = second_look
        self.background = background
        self.image_shape = image_shape
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    @_fit_context(prefer_skip_nested_validation=False)
    def fit(
        self,
        X: Any,
        y: ArrayLike,
        viewpoints: ArrayLike | None = None,
        masks: Any = None,
    ) -> Self:
        """Learn the objects.

        Parameters
        ----------
        X : array-like of shape (n, h, w) or (n, h, w, c), or list of pictures or paths
            Pictures of any sizes, each of one object on a fairly plain ground.
        y : array-like of shape (n,)
            The objects' names.
        viewpoints : array-like of shape (n, 2) or (n,), default=None
            Azimuth and elevation in degrees, or a turntable's azimuth.
        masks : array-like of shape (n, h, w), or list, default=None
            The objects' pixels, to use in place of segmentation.

        Returns
        -------
        self
        """
        labels = check_labels(self, y)
        pictures = open_pictures(self, X, reset=True)
        return self._learn(self._store(pictures, labels, viewpoints, masks))

    @_fit_context(prefer_skip_nested_validation=False)
    def partial_fit(
        self,
        X: Any,
        y: ArrayLike,
        viewpoints: ArrayLike | None = None,
        masks: Any = None,
        classes: ArrayLike | None = None,
    ) -> Self:
        """Add objects or views, without the pictures that came before.

        The model is learnt again from all stored crops, so it is the one that `fit`
        would give, and takes nearly as long: add many pictures a call.

        Parameters
        ----------
        X, y, viewpoints, masks
            As in `fit`.
        classes : ignored
            New names may come at any time.

        Returns
        -------
        self
        """
        if not hasattr(self, "views_"):
            return self.fit(X, y, viewpoints, masks)
        pictures = open_fitted(self, X)
        more = self._store(pictures, check_labels(self, y), viewpoints, masks)
        return self._learn(self.views_.extended(more))

    def predict(self, X: Any) -> NDArray:
        """Name the object in each picture.

        Parameters
        ----------
        X : array-like of shape (n, h, w) or (n, h, w, c), or list of pictures or paths
            Pictures of any sizes.

        Returns
        -------
        ndarray of shape (n,)
            The likeliest name, or `unknown_label` if it is set and the score is low.
        """
        answers = self._ask(Answerer.names, X)
        if self.unknown_label is None:
            return answers.label
        names = with_unknown(self.classes_, self.unknown_label)
        codes = np.searchsorted(self.classes_, answers.label)
        return names[np.where(answers.known, codes, -1)]

    def predict_proba(self, X: Any) -> NDArray:
        """Give the probability of each object, supposing that the object is known.

        Parameters
        ----------
        X : array-like of shape (n, h, w) or (n, h, w, c), or list of pictures or paths
            Pictures of any sizes.

        Returns
        -------
        ndarray of shape (n, n_classes)
        """
        return self._ask(Answerer.probabilities, X).probabilities

    def predict_viewpoint(
        self, X: Any, return_std: bool = False
    ) -> NDArray | tuple[NDArray, NDArray]:
        """Tell where each picture's object is seen from.

        Parameters
        ----------
        X : array-like of shape (n, h, w) or (n, h, w, c), or list of pictures or paths
            Pictures of any sizes.
        return_std : bool, default=False
            Also give the `viewpoint_std` of `recognize`.

        Returns
        -------
        viewpoints : ndarray of shape (n, 2)
            Azimuth and elevation in degrees.
        std : ndarray of shape (n,), if asked for
        """
        check_is_fitted(self)
        if not self.views_.has_viewpoints:
            raise ValueError("predict_viewpoint needs viewpoints to be given to fit.")
        answers = self.recognize(X)
        viewpoints = np.column_stack([answers.azimuth, answers.elevation])
        return (viewpoints, answers.viewpoint_std) if return_std else viewpoints

    def recognize(self, X: Any) -> Bunch:
        """Say all that the model can about each picture.

        Parameters
        ----------
        X : array-like of shape (n, h, w) or (n, h, w, c), or list of pictures or paths
            Pictures of any sizes.

        Returns
        -------
        sklearn.utils.Bunch
            Arrays of shape (n,), which ``pandas.DataFrame`` accepts:

            label, probability
                The likeliest object, and its probability among the known ones.
            runner_up
                The second likeliest; None if there is only one.
            score, known
                Near 1 for a typical view of `label` and near 0 for anything else, and
                whether that reaches `threshold_`.
            azimuth, elevation, roll
                In degrees; NaN if `fit` had no viewpoints.
            viewpoint_std
                About nine errors in ten are within twice this angle. It is large when
                the object looks the same from elsewhere.
            view
                The index in `views_` of the most similar view of `label`.
        """
        return self._ask(Answerer.names_and_poses, X)

    def locate(
        self,
        scene: Any,
        *,
        scales: float | tuple[float, float] = (0.6, 1.6),
        threshold: float = THRESHOLD,
    ) -> list[Detection]:
        """Find every known object in a cluttered picture.

        The first call also prepares the stored views, in about a second a thousand.

        Parameters
        ----------
        scene : array-like of shape (h, w) or (h, w, c), or path
            One picture of any size, grey or in colour.
        scales : float or (float, float), default=(0.6, 1.6)
            The least and greatest size to look for, against the object's size in
            pixels in its training pictures. Time grows as the least one's inverse
            square.
        threshold : float, default=0.5
            The least score to report, from 0 to 1. It is not `threshold_`, which
            judges a picture of one object.

        Returns
        -------
        list of Detection
            The best first, in the scene's own pixels.
        """
        check_is_fitted(self)
        if self._photos.locator is None:
            raise ValueError(
                "locate needs training pictures of 8 pixels a side or more."
            )
        return self._photos.locator.locate(scene, scales, threshold)

    def save(self, path: StrPath) -> None:
        """Write the model to one file, with no pickle in it.

        The file appears whole or not at all. It replaces an older model, but no other
        kind of file. A model with your own `features` or `classifier` must be pickled.

        Parameters
        ----------
        path : str or path-like
            The file; by convention its name ends in ``.skviews``.
        """
        check_is_fitted(self)
        _model_file.write(self, path)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read a model that `save` wrote, in this release or an earlier one.

        Parameters
        ----------
        path : str or path-like
            The file.

        Returns
        -------
        ViewRecognizer
        """
        return _model_file.read(cls, path)

    def _store(
        self, pictures: Pictures, labels: NDArray, viewpoints: Any, masks: Any
    ) -> StoredViews:
        check_one_each(labels, pictures, "y")
        angles = np.full((len(labels), 2), np.nan)
        if viewpoints is not None:
            angles = check_viewpoints(viewpoints, len(labels))
        images, covers, scales = crop_all(
            pictures,
            masks,
            background=self.background,
            refuse_blank=True,
            **self._work("Cropping"),
        )
        return StoredViews(images, covers, labels.copy(), angles, scales)

    def _learn(self, views: StoredViews) -> Self:
        return self._adopt(PhotoModel.learn(views, **self._photo_settings()))

    def _photo_settings(self) -> dict[str, Any]:
        """Give the keyword arguments of `PhotoModel.learn` and `restore`."""
        return {
            "features": self.features,
            "classifier": self.classifier,
            "max_roll": self.max_roll,
            "seed": check_random_state(self.random_state).randint(2**31),
            "n_jobs": self.n_jobs,
            "verbose": self.verbose,
        }

    def _adopt(self, photos: PhotoModel) -> Self:
        """Store the fitted attributes, after learning or loading."""
        self._photos = photos
        self.classes_, self.views_ = photos.classes, photos.views
        self.features_, self.confusable_ = photos.features, photos.confusable
        return self

    @property
    def threshold_(self) -> float:
        """The score from which an object is known."""
        chosen = self._photos.threshold
        return chosen if self.threshold == "auto" else float(self.threshold)

    def _ask(self, question: Callable[..., Columns], X: Any) -> Bunch:
        check_is_fitted(self)
        answerer = Answerer(
            self._photos, self.background, self.second_look, self.threshold_
        )
        work = self._work("Recognising")
        parts = list(
            map_parts(partial(question, answerer), open_fitted(self, X), **work)
        )
        return Bunch(**{k: np.concatenate([p[k] for p in parts]) for k in parts[0]})

    def _work(self, title: str) -> dict[str, Any]:
        return {"n_jobs": self.n_jobs, "progress": title if self.verbose else None}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "confusable_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags
