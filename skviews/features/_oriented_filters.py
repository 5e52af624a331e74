"""The representation of a view in Blanz et al. (1996)."""

from collections.abc import Callable, Sequence
from itertools import product
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin, _fit_context
from sklearn.utils import Tags
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import _check_feature_names_in, check_is_fitted

from skviews._core.compiled import read_only
from skviews._core.parallel import map_chunks
from skviews._image.background import (
    BACKGROUND_CONSTRAINT,
    Background,
    background_color,
    background_noise,
    flatten_alpha,
)
from skviews._image.borders import fill_borders
from skviews._io.pictures import (
    check_pictures,
    chunk_of,
    is_tiny,
    to_float,
    white_level,
)
from skviews.features._edge_pooling import N_IMAGES, low_resolution_images
from skviews.features._line_filters import check_filters, convolve, line_filters

#: A foreground pixel differs from the background by 10 grey levels, and by this many
#: standard deviations of its noise.
MIN_CONTRAST, NOISE_MULTIPLE = 0.04, 3.5


class OrientedFilterFeatures(TransformerMixin, BaseEstimator):
    """Describe a view by five small images, each blurred in four directions.

    The picture is centred on its foreground. It and the moduli of four edge operators
    are reduced to the images r0..r4, which are rescaled, and convolved with four
    oriented low-pass filters to give the vectors v1..v4. A turn of the object moves its
    points mostly along one direction, and so changes one of the vectors little.

    Parameters
    ----------
    resolution : int, default=16
        The side of r0..r4, up to 256.
    edges : bool, default=True
        Keep the edge images r1..r4 beside r0.
    filters : bool or sequence of four 2-D arrays, default=True
        True gives v1..v4 side by side, and False gives r0..r4. Four kernels replace
        the built-in ones.
    rescale : bool, default=True
        Subtract the training mean, and scale each of r0..r4 to unit variance.
    compress : bool, default=True
        Let edges saturate, above a floor for noise, and take square roots after
        pooling, so that a faint internal edge counts nearly as much as the outline.
        False gives the paper's plain moduli.
    background : {"auto", "white", "black"}, float or RGB triple, default="auto"
        The colour of the background, in 0..1. "auto" reads it from each picture.
    image_shape : tuple of int, default=None
        The (h, w) or (h, w, c) of pictures that come as flat rows.
    n_jobs : int, default=None
        How many chunks of pictures to work on at once.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    mean_ : ndarray of shape (n_images, resolution, resolution)
        What is subtracted from r0..r4.
    scale_ : ndarray of shape (n_images,)
        What they are then divided by.
    filters_ : ndarray of shape (4, k, k) or None
        The kernels.
    picture_shape_ : tuple of int
        The height and width of the pictures seen in `fit`.

    References
    ----------
    V. Blanz, B. Schölkopf, H. Bülthoff, C. Burges, V. Vapnik and T. Vetter, "Comparison
    of view-based object recognition algorithms using realistic 3D models", 1996,
    section 1, equation 1.

    Examples
    --------
    >>> from skviews import OrientedFilterFeatures
    >>> from skviews.datasets import make_chairs
    >>> pictures = make_chairs(2, 5, size=64).images
    >>> OrientedFilterFeatures().fit_transform(pictures).shape
    (10, 5120)
    >>> OrientedFilterFeatures(filters=False).fit_transform(pictures).shape
    (10, 1280)
    """

    _parameter_constraints: ClassVar[dict] = {
        "resolution": [Interval(Integral, 1, 256, closed="both")],
        "edges": ["boolean"],
        "filters": ["boolean", "array-like"],
        "rescale": ["boolean"],
        "compress": ["boolean"],
        "background": BACKGROUND_CONSTRAINT,
        "image_shape": ["array-like", None],
        "n_jobs": [Integral, None],
        "verbose": ["verbose"],
    }

    def __init__(
        self,
        *,
        resolution: int = 16,
        edges: bool = True,
        filters: bool | Sequence[ArrayLike] = True,
        rescale: bool = True,
        compress: bool = True,
        background: Background = "auto",
        image_shape: tuple[int, ...] | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.resolution = resolution
        self.edges = edges
        self.filters = filters
        self.rescale = rescale
        self.compress = compress
        self.background = background
        self.image_shape = image_shape
        self.n_jobs = n_jobs
        self.verbose = verbose

    @classmethod
    def from_paper(cls, **params: Any) -> Self:
        """Use the paper's plain edge moduli, at 16 x 16.

        Parameters
        ----------
        **params
            Any other arguments, which override the paper's. Its support vector machine
            takes ``filters=False``.

        Returns
        -------
        OrientedFilterFeatures
        """
        paper: dict[str, Any] = {"resolution": 16, "compress": False}
        return cls(**(paper | params))

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Measure the mean and variance of r0..r4.

        Parameters
        ----------
        X : array-like of shape (n, h, w) or (n, h, w, c)
            Pictures, each of one object on a plain background.
        y : ignored

        Returns
        -------
        self
        """
        self._fit(X)
        return self

    def fit_transform(self, X: ArrayLike, y: object = None) -> NDArray:
        """Do `fit` and `transform`, reading the pictures only once."""
        return map_chunks(self._describe, self._fit(X), chunk_size=64)

    def transform(self, X: ArrayLike) -> NDArray:
        """Describe each picture.

        Parameters
        ----------
        X : array-like of shape (n, h, w) or (n, h, w, c)
            Pictures of the size seen in `fit`. A memory map is read chunk by chunk.

        Returns
        -------
        ndarray of float32 of shape (n, n_columns)
            Ordered by filter, image, row and column.
        """
        check_is_fitted(self)
        pictures = check_pictures(self, X, reset=False)
        return self._map(self._reduce_and_describe, pictures)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray:
        """Name the columns by filter, image, row and column, as in "v1_r0_y3_x7"."""
        check_is_fitted(self)
        _check_feature_names_in(self, input_features, generate_names=False)
        vectors = [""] if self.filters_ is None else ["v1_", "v2_", "v3_", "v4_"]
        places = product(vectors, np.ndindex(self.mean_.shape))
        return np.array([f"{v}r{r}_y{y}_x{x}" for v, (r, y, x) in places], dtype=object)

    @_fit_context(prefer_skip_nested_validation=True)
    def _fit(self, X: ArrayLike) -> NDArray:
        if isinstance(self.filters, bool | np.bool_):
            self.filters_ = line_filters(self.resolution) if self.filters else None
        else:
            self.filters_ = check_filters(self.filters)
        images = self._map(self._reduce, check_pictures(self, X, reset=True))
        self.mean_ = np.zeros_like(images[0])
        self.scale_ = np.ones(len(self.mean_), dtype=np.float32)
        if self.rescale:
            self.mean_[:] = images.mean(axis=0, dtype=np.float64)
            spread = np.sqrt(np.square(images - self.mean_).mean(axis=(0, 2, 3)))
            np.copyto(self.scale_, spread, where=spread > 1e-6)
        return images

    def _map(self, step: Callable[[NDArray], NDArray], pictures: NDArray) -> NDArray:
        return map_chunks(
            step,
            pictures,
            chunk_size=chunk_of(pictures),
            n_jobs=self.n_jobs,
            progress="Describing pictures" if self.verbose else None,
        )

    def _reduce_and_describe(self, pictures: NDArray) -> NDArray:
        return self._describe(self._reduce(pictures))

    def _reduce(self, pictures: NDArray) -> NDArray:
        """Centre, find edges and downsample, to ``(n, n_images, side, side)``."""
        pictures = flatten_alpha(fill_borders(pictures), self.background)
        n, height, _, _ = pictures.shape
        backgrounds, thresholds = self._foreground_test(pictures)
        if pictures.dtype != np.uint8:
            pictures = to_float(pictures)
        images = np.empty((n, self.resolution, N_IMAGES, self.resolution), np.float32)
        low_resolution_images(
            read_only(pictures.reshape(n, height, -1)),
            1 / white_level(pictures.dtype),
            backgrounds,
            thresholds,
            bool(self.compress),
            images,
        )
        images = images.transpose(0, 2, 1, 3)[:, : N_IMAGES if self.edges else 1]
        return np.sqrt(images, order="C") if self.compress else images.copy()

    def _foreground_test(self, pictures: NDArray) -> tuple[NDArray, NDArray]:
        """Give each picture's background colour and its threshold of contrast."""
        if is_tiny(pictures):  # All of it is foreground, measured from black.
            black = background_color(pictures, "black")
            return black, np.full(len(pictures), -1, np.float32)
        thresholds = np.maximum(
            MIN_CONTRAST, NOISE_MULTIPLE * background_noise(pictures)
        )
        return background_color(pictures, self.background), thresholds

    def _describe(self, images: NDArray) -> NDArray:
        images = (images - self.mean_) / self.scale_[:, None, None]
        if self.filters_ is not None:
            images = convolve(images, self.filters_)
        return images.reshape(len(images), -1)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
