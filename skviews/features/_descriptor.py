"""A description of a view that is learnt for the catalogue in hand."""

from functools import partial
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
    _fit_context,
)
from sklearn.utils import Tags, check_random_state, column_or_1d
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_is_fitted

from skviews._core.parallel import map_items
from skviews._image import augmentation
from skviews._image.background import BACKGROUND_CONSTRAINT, Background
from skviews._image.crop_stacks import crop_all, open_fitted, with_channels
from skviews._io.pictures import is_tiny
from skviews._io.sources import Pictures, check_one_each, map_parts, open_pictures
from skviews.features._metric import appearance_metric, layout_metric
from skviews.features._pooling import describe

#: The metrics are learnt from at most this many views, and augmented views of them.
MAX_VIEWS, MAX_AUGMENTED = 2500, 1000
#: The kinds of those augmented views, and their roll in degrees.
KINDS = [
    (),
    augmentation.FORESHORTENED,
    augmentation.RELIT,
    augmentation.PHOTOGRAPHED,
    augmentation.BADLY_MASKED,
]
ROLL = 18.0
#: The layout's length beside the appearance's, for classifiers that take both at once.
LAYOUT_SHARE = 0.25


class ViewDescriptor(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Describe the object in a picture by its appearance and by its layout.

    The object is cropped, and histograms of its gradients, spots, outline and colour
    are counted. *Appearance* pools them in horizontal bands and in rings, which change
    little as the object turns. *Layout* pools edges on a grid, which tells similar
    objects and viewpoints apart. `fit` learns how much each histogram counts for, and
    projections that suppress roll, light, blur and noise.

    Parameters
    ----------
    n_components : int, default=160
        The length of each of the two parts.
    color : bool, default=True
        Use colour, if the training pictures have any. Pictures are made grey otherwise.
    background : {"auto", "white", "black"}, float or RGB triple, default="auto"
        The colour behind the objects, in 0..1. "auto" reads it from each picture.
    image_shape : tuple of int, default=None
        The (h, w) or (h, w, c) of pictures that come as flat rows.
    n_jobs : int, default=None
        How many chunks of pictures to work on at once.
    random_state : int, RandomState or None, default=0
        Seeds the augmented views.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    n_channels_ : int
        3 if colour is used, else 1.
    mean_ : ndarray of shape (n_histogram_bins,)
        The mean of the histograms' square roots.
    components_ : ndarray of shape (n_histogram_bins, 2 * n_components) or None
        The projections: appearance, then layout. None for pictures under 8 pixels a
        side, which are described by their pixels.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.svm import SVC
    >>> from skviews import ViewDescriptor
    >>> from skviews.datasets import make_chairs
    >>> options = {"size": 96, "renderer": "software"}
    >>> train = make_chairs(3, 25, **options)
    >>> test = make_chairs(3, 10, "random", random_state=0, **options)
    >>> model = make_pipeline(ViewDescriptor(), SVC()).fit(train.images, train.target)
    >>> model.score(test.images, test.target) > 0.9
    True
    """

    __metadata_request__fit: ClassVar[dict] = {"masks": True}
    __metadata_request__transform: ClassVar[dict] = {"masks": True}

    _parameter_constraints: ClassVar[dict] = {
        "n_components": [Interval(Integral, 1, 400, closed="both")],
        "color": ["boolean"],
        "background": BACKGROUND_CONSTRAINT,
        "image_shape": ["array-like", None],
        "n_jobs": [Integral, None],
        "random_state": ["random_state"],
        "verbose": ["verbose"],
    }

    def __init__(
        self,
        *,
        n_components: int = 160,
        color: bool = True,
        background: Background = "auto",
        image_shape: tuple[int, ...] | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.color = color
        self.background = background
        self.image_shape = image_shape
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: ArrayLike | None = None, masks: Any = None) -> Self:
        """Learn the projections.

        Parameters
        ----------
        X : array-like of shape (n, h, w) or (n, h, w, c), or list of pictures or paths
            Pictures, each of one object.
        y : array-like of shape (n,), default=None
            The objects' names. With them the change with viewpoint is suppressed too.
        masks : array-like of shape (n, h, w), or list, default=None
            The objects' pixels, to use in place of segmentation.

        Returns
        -------
        self
        """
        self._validate_params()
        pictures = open_pictures(self, X, reset=True)
        labels = np.arange(len(pictures)) if y is None else column_or_1d(y)
        check_one_each(labels, pictures, "y")
        images, alphas, _ = crop_all(
            pictures, masks, background=self.background, n_jobs=self.n_jobs
        )
        return self.fit_crops(images, alphas, np.unique(labels, return_inverse=True)[1])

    def fit_transform(
        self, X: Any, y: ArrayLike | None = None, masks: Any = None
    ) -> NDArray:
        """Do `fit` and `transform`, both with `masks`."""
        return self.fit(X, y, masks).transform(X, masks)

    def transform(self, X: Any, masks: Any = None) -> NDArray:
        """Describe each picture.

        Parameters
        ----------
        X : array-like of shape (n, h, w) or (n, h, w, c), or list of pictures or paths
            Pictures of any sizes.
        masks : array-like of shape (n, h, w), or list, default=None
            The objects' pixels, to use in place of segmentation.

        Returns
        -------
        ndarray of float32 of shape (n, 2 * n_components)
            The appearance, then the layout.
        """
        check_is_fitted(self)
        parts = map_parts(
            self._crop_and_describe,
            open_fitted(self, X),
            masks,
            n_jobs=self.n_jobs,
            progress="Describing pictures" if self.verbose else None,
        )
        return np.concatenate(list(parts))

    @_fit_context(prefer_skip_nested_validation=True)
    def fit_crops(self, images: NDArray, masks: NDArray, codes: NDArray) -> Self:
        """Do `fit` on crops and class numbers, as :class:`ViewRecognizer` has them."""
        self.n_channels_ = images.shape[3] if self.color else 1
        if is_tiny(images):
            self.components_ = None
            self.mean_ = self._pixels(images).mean(axis=0)
            return self
        seed = check_random_state(self.random_state).randint(2**31)
        sample = np.random.default_rng(seed).permutation(len(images))[:MAX_VIEWS]
        images, masks = with_channels(images[sample], self.n_channels_), masks[sample]
        rows = self._histograms(images, masks)[:, 0]
        turned, squeezed, relit, photographed, masked = map_items(
            partial(self._changes, images, masks, rows, seed),
            list(enumerate(KINDS)),
            n_jobs=self.n_jobs,
        )
        self.mean_ = rows.mean(axis=0)
        rows, rank = rows - self.mean_, self.n_components
        mild, harsh = [turned, squeezed, relit], [relit, photographed, masked]
        appearance = appearance_metric(rows, codes[sample], np.vstack(mild), rank)
        layout = layout_metric(rows, np.vstack(harsh), rank)
        self.components_ = np.hstack([appearance, LAYOUT_SHARE * layout])
        return self

    def transform_crops(
        self, images: NDArray, masks: NDArray, rolls: ArrayLike = (0.0,)
    ) -> NDArray:
        """Describe crops under each of `rolls`, as ``(n, rolls, columns)``."""
        if self.components_ is None:
            return (self._pixels(images) - self.mean_)[:, None]
        return self._project(self._histograms(images, masks, rolls))

    def _project(self, histograms: NDArray) -> NDArray:
        rows = histograms.reshape(-1, len(self.mean_)) - self.mean_
        return (rows @ self.components_).reshape(*histograms.shape[:-1], -1)

    def _crop_and_describe(self, pictures: Pictures, masks: Any) -> NDArray:
        images, alphas, _ = crop_all(pictures, masks, background=self.background)
        return self.transform_crops(images, alphas)[:, 0]

    def _histograms(
        self, images: NDArray, masks: NDArray, rolls: ArrayLike = (0.0,)
    ) -> NDArray:
        images = with_channels(images, self.n_channels_)
        return describe(images, masks, rolls, colour=self.n_channels_ == 3)

    def _pixels(self, images: NDArray) -> NDArray:
        return with_channels(images, self.n_channels_).reshape(len(images), -1)

    def _changes(
        self,
        images: NDArray,
        masks: NDArray,
        rows: NDArray,
        seed: int,
        kind: tuple[int, augmentation.Changes],
    ) -> NDArray:
        """Measure how far augmented views of one kind move from their real ones."""
        views = np.arange(min(3 * len(images), MAX_AUGMENTED)) % len(images)
        images, masks, _ = augmentation.augment(
            images[views], masks[views], kind[1], ROLL, [seed, kind[0]]
        )
        return self._histograms(images, masks)[:, 0] - rows[views]

    @property
    def _n_features_out(self) -> int:
        tiny = self.components_ is None
        return len(self.mean_) if tiny else 2 * self.n_components

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
