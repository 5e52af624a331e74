"""One way to fit and apply a recogniser's `features`, be they ours or the user's."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer

from skviews._image.augmentation import crop_to_planes, planes_to_crop
from skviews._image.warping import rolling, warp
from skviews.features import ViewDescriptor
from skviews.recognizer._views import StoredViews


def fit_features(features: Any, views: StoredViews, codes: NDArray) -> Any:
    """Fit a transformer to the stored crops."""
    if isinstance(features, ViewDescriptor):
        return features.fit_crops(views.images, views.masks, codes)
    return features.fit(_as_input(features, views.images), views.labels)


def describe(
    features: Any, images: NDArray, masks: NDArray, rolls: Sequence[float] = (0.0,)
) -> NDArray:
    """Describe crops under each of `rolls`, as float32 ``(n, rolls, columns)``."""
    if isinstance(features, ViewDescriptor):
        return features.transform_crops(images, masks, rolls)
    tables = []
    for roll in rolls:
        rows = features.transform(_as_input(features, _rolled(images, masks, roll)))
        rows = rows.toarray() if sparse.issparse(rows) else rows
        tables.append(np.asarray(rows, dtype=np.float32).reshape(len(images), -1))
    return np.stack(tables, axis=1)


def _rolled(images: NDArray, masks: NDArray, roll: float) -> NDArray:
    if roll == 0:
        return images
    crops = zip(images, masks, strict=True)
    rolled = (warp(crop_to_planes(*crop), rolling(roll)) for crop in crops)
    return np.array([planes_to_crop(planes)[0] for planes in rolled])


def _as_input(features: Any, images: NDArray) -> NDArray:
    if _takes_flat_rows(features):
        return images.reshape(len(images), -1)
    return images[..., 0] if images.shape[3] == 1 else images


def _takes_flat_rows(step: Any) -> bool:
    """Tell scikit-learn's own transformers, which know only tables, from all others."""
    if isinstance(step, Pipeline):
        return _takes_flat_rows(step[0])
    if isinstance(step, FeatureUnion):
        return _takes_flat_rows(step.transformer_list[0][1])
    is_stock = type(step).__module__.startswith("sklearn.")
    return is_stock and not isinstance(step, FunctionTransformer)
