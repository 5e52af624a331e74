"""The ensemble's two local classifiers: one on appearance, and one on layout."""

from copy import copy
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from skviews.classifiers import LocalRidgeClassifier
from skviews.recognizer._photos.exemplars import Exemplars


@dataclass(frozen=True, eq=False)
class Member:
    """A local classifier on some columns of `ViewDescriptor`."""

    columns: slice
    model: LocalRidgeClassifier

    def scores(self, rows: NDArray) -> NDArray:
        """Give ``(rows, classes)`` scores."""
        return self.model._score_block(rows[:, self.columns])

    def edited(self, kept: NDArray, added: NDArray, codes: NDArray) -> "Member":
        """Keep some views, add ``(views, copies, columns)``, and give all `codes`."""
        model, copies = copy(self.model), added.shape[1]
        added = added.reshape(-1, added.shape[2])
        model.index_ = model.index_.edited(kept.repeat(copies), added)
        model.classes_, model.codes_ = np.unique(codes), codes.repeat(copies)
        return Member(self.columns, model)


def member_rows(exemplars: Exemplars) -> list[tuple[slice, NDArray]]:
    """Give each member's columns, and its ``(views, copies, columns)`` rows.

    Appearance works best on real views alone. Layout needs the augmented ones to be
    robust. Tiny pictures, which have no histograms, get one member on their pixels.
    """
    if not exemplars.histograms.shape[1]:
        return [(slice(None), exemplars.rows)]
    half = exemplars.rows.shape[2] // 2
    real = np.concatenate([exemplars.rows[:, :1, :half], exemplars.rotated], axis=1)
    return [(slice(half), real), (slice(half, None), exemplars.rows[..., half:])]


def train_members(
    exemplars: Exemplars, codes: NDArray, model: LocalRidgeClassifier
) -> list[Member]:
    """Fit a copy of `model` for each member."""
    members: list[Member] = []
    for columns, rows in member_rows(exemplars):
        # A ball's views hardly vary, which would make the kernel far too narrow.
        own = float(rows.var(axis=(0, 1)).sum())
        overall = float(exemplars.rows[..., columns].var(axis=(0, 1)).sum())
        has_rotated = exemplars.copies.rotated and not members
        fitted = clone(model).set_params(
            gamma=model.gamma * (min(1.5 * own / overall, 1.0) if own else 1.0),
            n_neighbors=model.n_neighbors * (2 if has_rotated else 1),
        )
        fitted.fit(rows.reshape(-1, rows.shape[2]), codes.repeat(rows.shape[1]))
        members.append(Member(columns, fitted))
    return members
