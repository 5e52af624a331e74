"""The learnt metrics: projections that keep identity and suppress what else varies."""

import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from skviews._core.labels import members
from skviews._core.pca import principal_axes
from skviews.features._pooling import column_blocks

#: How strongly each metric suppresses the changes of augmentation, and of viewpoint.
APPEARANCE_AUGMENTED, APPEARANCE_TURNS, LAYOUT_AUGMENTED = 7.0, 12.0, 10.0
#: Nuisances are sought in this many principal directions.
WORKING_RANK = 400


@cache
def shipped_prior() -> dict[str, float]:
    """Read each histogram's weight. ``training/descriptor.py`` learns them."""
    return json.loads(
        (files(__package__) / "histogram_weights.json").read_text("utf-8")
    )


def appearance_metric(
    rows: NDArray,
    codes: NDArray,
    changes: NDArray,
    rank: int,
    prior: Mapping[str, float] | None = None,
) -> NDArray:
    """Project bands, rings and palette so that all views of an object come together.

    `rows` are centred histograms, and `changes` their differences from augmented views.
    A histogram counts for more, the more it varies between objects than within them,
    times its weight in `prior`.
    """
    prior = shipped_prior() if prior is None else prior
    turns = _about_class_means(rows, codes)
    total, within, augmented = (
        np.square(a).mean(axis=0) for a in (rows, turns, changes)
    )
    weights = np.zeros(rows.shape[1], np.float32)
    for (pooling, name), columns in column_blocks().items():
        noise = 0.2 * augmented[columns].sum()
        spread = total[columns].sum() + 0.25 * noise
        if pooling != "grid" and spread > 0:
            instability = (within[columns].sum() + noise) / spread + 0.05
            weights[columns] = prior[name] / np.sqrt(spread) / instability**0.35
    nuisances = [(APPEARANCE_AUGMENTED, changes), (APPEARANCE_TURNS, turns)]
    return _whitened(rows, changes, weights, nuisances, rank)


def layout_metric(rows: NDArray, changes: NDArray, rank: int) -> NDArray:
    """Project the grid so that it keeps the viewpoint, but not light, blur or noise."""
    variance = np.square(rows).mean(axis=0) + 0.05 * np.square(changes).mean(axis=0)
    weights = np.zeros(rows.shape[1], np.float32)
    for (pooling, _), columns in column_blocks().items():
        if pooling == "grid" and variance[columns].any():
            weights[columns] = 1 / np.sqrt(variance[columns].sum())
    return _whitened(rows, changes, weights, [(LAYOUT_AUGMENTED, changes)], rank)


def _about_class_means(rows: NDArray, codes: NDArray) -> NDArray:
    """Give each row's offset from its class mean, scaled to the class's variance."""
    offsets = np.empty_like(rows)
    for views in filter(len, members(codes)):
        correction = np.sqrt(len(views) / max(len(views) - 1, 1))
        offsets[views] = (rows[views] - rows[views].mean(axis=0)) * correction
    return offsets


def _whitened(
    rows: NDArray,
    changes: NDArray,
    weights: NDArray,
    nuisances: list[tuple[float, NDArray]],
    rank: int,
) -> NDArray:
    """Give a ``(columns, rank)`` projection that shrinks the nuisances' directions.

    It is ``(I + sum of strength**2 * covariance) ** -0.5`` on weighted columns, reduced
    by PCA, and scaled so that rows have a mean square length of about 1.
    """
    projection = np.zeros((len(weights), rank), np.float32)
    used = np.flatnonzero(weights)
    if not len(used):
        return projection

    def weighted(table: NDArray) -> NDArray:
        return table[:, used] * (weights[used] / np.float32(np.sqrt(len(table))))

    views, augmented = weighted(rows), weighted(changes)
    basis = principal_axes(np.vstack([views, augmented]), WORKING_RANK)
    # A little of the augmented views keeps a catalogue of one picture from collapsing.
    signal = np.vstack([views @ basis, 0.05 * augmented @ basis])
    noise = np.vstack([each * weighted(table) @ basis for each, table in nuisances])
    variances, axes = np.linalg.eigh(noise.T @ noise / np.square(signal).sum())
    shrink = axes / np.sqrt(1 + np.maximum(variances, 0))
    shrink = shrink @ principal_axes(signal @ shrink, rank)
    shrink /= np.linalg.norm(signal @ shrink)
    projection[used, : shrink.shape[1]] = weights[used, None] * (basis @ shrink)
    return projection
