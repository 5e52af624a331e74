"""ObjectCropper: the object alone, centred and scaled."""

from collections.abc import Callable, Iterator
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin, _fit_context
from sklearn.utils import Tags
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_is_fitted

from skviews._image.background import BACKGROUND_CONSTRAINT, Background
from skviews._image.crop import DEFAULT_MARGIN, DEFAULT_SIZE, Crop, crop_picture
from skviews._image.foreground import foreground_mask, resize_mask
from skviews._io.sources import (
    NamedPicture,
    Pictures,
    check_one_each,
    map_pictures,
    open_pictures,
)

#: Levels below this are raised halfway to it, so that black parts show on black.
DARK_LEVEL = 64


class ObjectCropper(TransformerMixin, BaseEstimator):
    """Find the object in each picture, and put it alone in the middle of a square.

    The background may have any colour, and be uneven, noisy and shadowed; where
    transparency outlines the object, that is the mask. A thin frame, rounded corners
    and stray transparent pixels are ignored. The object's centroid goes to the middle
    and its farthest point to the inscribed circle, so the result depends on neither
    its place, its size nor its background, and can be rolled without clipping.

    Parameters
    ----------
    size : int, default=96
        The side of the pictures that come out.
    margin : float, default=0.02
        The room left between the object and the inscribed circle, as a share of
        `size`.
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
    crop_shape_ : tuple of int
        The height and width of the pictures that come out.

    Examples
    --------
    >>> import numpy as np
    >>> from skviews import ObjectCropper
    >>> wide, small = np.ones((120, 200)), np.full((50, 50), 0.2)
    >>> wide[10:50, 140:180], small[20:30, 5:15] = 0.6, 0.6
    >>> cropper = ObjectCropper(size=33).fit([wide, small])
    >>> crops = cropper.transform([wide, small])
    >>> crops.shape, crops[:, 16, 16].tolist(), crops[:, 0, 0].tolist()
    ((2, 33, 33), [153, 153], [0, 0])
    >>> cropper.transform_points([wide], [[[159.5, 29.5]]]).round(1)
    array([[[16., 16.]]])
    >>> int(cropper.segment([wide])[0].sum())
    1600
    """

    __metadata_request__fit: ClassVar[dict] = {"masks": True}
    __metadata_request__transform: ClassVar[dict] = {"masks": True}

    _parameter_constraints: ClassVar[dict] = {
        "size": [Interval(Integral, 1, None, closed="left")],
        "margin": [Interval(Real, 0, 0.5, closed="left")],
        "background": BACKGROUND_CONSTRAINT,
        "image_shape": ["array-like", None],
        "n_jobs": [Integral, None],
        "verbose": ["verbose"],
    }

    def __init__(
        self,
        *,
        size: int = DEFAULT_SIZE,
        margin: float = DEFAULT_MARGIN,
        background: Background = "auto",
        image_shape: tuple[int, ...] | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.size = size
        self.margin = margin
        self.background = background
        self.image_shape = image_shape
        self.n_jobs = n_jobs
        self.verbose = verbose

    @_fit_context(prefer_skip_nested_validation=True)
    def fit(self, X: Any, y: object = None, masks: Any = None) -> Self:
        """Check the arguments. Nothing is learnt, and no file is read.

        Parameters
        ----------
        X : array-like of shape (n, h, w) or (n, h, w, c), or list of pictures or paths
            Pictures, each of one object.
        y : ignored
        masks : array-like of shape (n, h, w), or list, default=None
            See `transform`.

        Returns
        -------
        self
        """
        check_one_each(masks, open_pictures(self, X, reset=True), "masks")
        self.crop_shape_ = self.size, self.size
        return self

    def fit_transform(self, X: Any, y: object = None, masks: Any = None) -> NDArray:
        """Do `fit` and `transform`, both with `masks`."""
        return self.fit(X, y, masks).transform(X, masks)

    def transform(self, X: Any, masks: Any = None) -> NDArray:
        """Crop each picture.

        Parameters
        ----------
        X : array-like of shape (n, h, w) or (n, h, w, c), or list of pictures or paths
            Pictures of any sizes. A memory map is read one picture at a time.
        masks : array-like of shape (n, h, w), or list, default=None
            Each object's pixels, to use in place of segmentation. An entry of a list
            may be None.

        Returns
        -------
        ndarray of uint8 of shape (n, size, size), or (n, size, size, 3) with colour
            The objects on black, their darkest levels raised so that black is 32.
            Bare rows, which are pictures one pixel high, come back as they are.
        """
        pictures = self._open(X)
        if self._are_bare_rows(pictures):
            return np.array(pictures[:, 0, :, 0])
        crops = np.empty((len(pictures), self.size, self.size, 1), np.uint8)
        for index, image in enumerate(self._map(self._crop_image, pictures, masks)):
            if image.shape[2] > crops.shape[3]:
                crops = crops.repeat(3, axis=3)
            crops[index] = image
        return crops if crops.shape[3] == 3 else crops[..., 0]

    def transform_points(self, X: Any, points: Any, masks: Any = None) -> NDArray:
        """Carry points of each picture, such as landmarks, into its crop.

        Parameters
        ----------
        X : array-like of shape (n, h, w) or (n, h, w, c), or list of pictures or paths
            The pictures.
        points : array-like of shape (n, k, 2) or (n, 2)
            (x, y) from the centre of the top-left pixel. NaN stays NaN.
        masks : array-like of shape (n, h, w), or list, default=None
            The masks that `transform` is given.

        Returns
        -------
        ndarray of the shape of `points`
        """
        pictures = self._open(X)
        points = np.array(points, dtype=np.float64)
        if points.ndim not in (2, 3) or points.shape[-1] != 2:
            raise ValueError(
                f"points must have the shape (n, k, 2) or (n, 2); got {points.shape}."
            )
        check_one_each(points, pictures, "points")
        if not self._are_bare_rows(pictures):
            for index, crop in enumerate(self._map(self._crop, pictures, masks)):
                points[index] = crop.to_crop(points[index])
        return points

    def segment(self, X: Any) -> NDArray | list[NDArray]:
        """Mark the object in each picture, in that picture's own pixels.

        Parameters
        ----------
        X : array-like of shape (n, h, w) or (n, h, w, c), or list of pictures or paths
            The pictures.

        Returns
        -------
        ndarray of bool of shape (n, h, w), or list of masks if `X` is a list
            A picture with no object has an empty mask.
        """
        pictures = self._open(X)
        masks = self._map(self._segment, pictures)
        if isinstance(pictures, np.ndarray):
            return np.fromiter(masks, (bool, pictures.shape[1:3]), len(pictures))
        return list(masks)

    def _open(self, X: ArrayLike) -> Pictures:
        check_is_fitted(self)
        pictures = open_pictures(self, X, reset=False)
        had_rows = getattr(self, "picture_shape_", (0,))[0] == 1
        if self._are_bare_rows(pictures) and not had_rows:
            raise ValueError(
                "X is 2-D, not a stack of pictures. For one picture, pass X[None]; for "
                "flattened pictures, set image_shape."
            )
        return pictures

    def _are_bare_rows(self, pictures: Pictures) -> bool:
        is_stack = isinstance(pictures, np.ndarray)
        return (
            is_stack and self.image_shape is None and pictures[0].shape[::2] == (1, 1)
        )

    def _crop(self, picture: NamedPicture, mask: ArrayLike | None) -> Crop:
        return crop_picture(
            picture,
            mask,
            size=self.size,
            margin=self.margin,
            background=self.background,
        )

    def _crop_image(self, picture: NamedPicture, mask: ArrayLike | None) -> NDArray:
        return _raise_blacks(self._crop(picture, mask))

    def _segment(self, picture: NamedPicture, _: None) -> NDArray:
        mask = foreground_mask(picture.pixels, self.background)
        return resize_mask(mask, picture.shape) >= 0.5

    def _map(self, step: Callable, pictures: Pictures, masks: Any = None) -> Iterator:
        progress = "Cropping pictures" if self.verbose else None
        return map_pictures(
            step, pictures, masks, n_jobs=self.n_jobs, progress=progress
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


def _raise_blacks(crop: Crop) -> NDArray:
    dark = np.rint(crop.mask * np.float32(DARK_LEVEL / 255)).astype(np.uint8)
    dark = np.dstack([dark] * crop.image.shape[2])  # Broadcasting is slower.
    return crop.image + (np.maximum(dark, crop.image) - crop.image) // 2
