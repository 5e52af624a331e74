"""Cross-validation that tests on viewpoints which training has not seen."""

import warnings
from collections.abc import Iterator
from numbers import Integral, Real
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_consistent_length, check_scalar

from skviews._core.viewpoints import check_viewpoints, to_directions, to_viewpoints

__all__ = ["ViewpointSplit"]

#: Directions this many degrees apart are one viewpoint, written with other rounding.
_ROUNDING = 0.01


class ViewpointSplit(BaseCrossValidator):
    """K-fold cross-validation that holds out whole viewpoints or whole sectors.

    Pass the viewpoints as `groups`. Pictures taken from one direction, of any object,
    share a fold, and each picture is tested once. The folds depend neither on chance
    nor on the order of the pictures.

    Parameters
    ----------
    n_splits : int, default=5
        The number of folds, at least 2.
    hold_out : {"viewpoints", "sectors"}, default="viewpoints"
        "viewpoints" deals the viewpoints to the folds in turn, which tests views that
        lie between training views. "sectors" gives each fold one unbroken range of
        azimuth, which tests a side of the object that training has not seen.
    gap : float, default=0
        Leave out of training any picture less than this many degrees from a test
        picture of the same object. Use it for video frames and repeated shots.

    Examples
    --------
    >>> import numpy as np
    >>> from skviews.model_selection import ViewpointSplit
    >>> azimuths = np.arange(0, 360, 60)
    >>> X = np.zeros((6, 32, 32))
    >>> for hold_out in ["viewpoints", "sectors"]:
    ...     folds = ViewpointSplit(3, hold_out=hold_out).split(X, groups=azimuths)
    ...     print([azimuths[test].tolist() for train, test in folds])
    [[0, 180], [60, 240], [120, 300]]
    [[0, 60], [120, 180], [240, 300]]
    """

    __metadata_request__split: ClassVar = {"groups": True}

    def __init__(
        self,
        n_splits: int = 5,
        *,
        hold_out: Literal["viewpoints", "sectors"] = "viewpoints",
        gap: float = 0,
    ) -> None:
        if hold_out not in ("viewpoints", "sectors"):
            raise ValueError(
                f"hold_out must be 'viewpoints' or 'sectors'; got {hold_out!r}."
            )
        self.n_splits = check_scalar(n_splits, "n_splits", Integral, min_val=2)
        self.hold_out = hold_out
        self.gap = check_scalar(gap, "gap", Real, min_val=0, max_val=180)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Give the number of folds. The arguments are ignored."""
        return self.n_splits

    def split(
        self, X: Any, y: Any = None, groups: ArrayLike | None = None
    ) -> Iterator[tuple[NDArray, NDArray]]:
        """Generate the indices of each fold's training and test pictures.

        Parameters
        ----------
        X : array-like or list of length n
            The pictures; only their number matters.
        y : array-like of shape (n,), optional
            The objects. With it, objects that each have viewpoints of their own are
            spread evenly over the folds.
        groups : array-like of shape (n, 2) or (n,)
            The viewpoints: azimuth and elevation in degrees, or azimuth alone.

        Yields
        ------
        train, test : ndarray of int
            Indices of pictures.
        """
        if groups is None:
            raise ValueError(
                "ViewpointSplit needs the viewpoints as groups: pass "
                "groups=viewpoints, or params={'groups': viewpoints} to cross_validate "
                "under metadata routing."
            )
        directions = to_directions(check_viewpoints(groups))
        check_consistent_length(X, y, directions)
        labels = np.asarray(y) if np.ndim(y) == 1 else np.zeros(len(directions))
        names, objects = np.unique(labels, return_inverse=True)
        folds = self._assign_folds(directions, objects)
        for fold in range(self.n_splits):
            is_test = folds == fold
            is_train = ~is_test & ~_is_near_test(directions, objects, is_test, self.gap)
            if not is_train.any():
                raise ValueError(f"gap={self.gap} leaves no pictures to train on.")
            if unseen := np.setdiff1d(names, labels[is_train]).tolist():
                warnings.warn(
                    f"Fold {fold} has no training picture of {len(unseen)} object(s), "
                    f"such as {unseen[0]!r}, so it cannot recognise them.",
                    stacklevel=2,
                )
            yield np.flatnonzero(is_train), np.flatnonzero(is_test)

    def _assign_folds(self, directions: NDArray, objects: NDArray) -> NDArray:
        viewpoints, which = _distinct_viewpoints(directions)
        if self.hold_out == "sectors":
            places = _places_around(viewpoints[:, 0])
            folds = places * self.n_splits // (places.max() + 1)
        else:
            places = _places_by_object(viewpoints, which, objects)
            folds = places % self.n_splits
        if (count := places.max() + 1) < self.n_splits:
            what = "azimuths" if self.hold_out == "sectors" else "viewpoints"
            raise ValueError(
                f"n_splits={self.n_splits} needs as many different {what}, but groups "
                f"holds {count}."
            )
        return folds[which]


def _distinct_viewpoints(directions: NDArray) -> tuple[NDArray, NDArray]:
    """Give the different viewpoints, and the index among them of each direction."""
    # Rounding makes a pole one point, whatever its azimuth; adding 0 turns -0 into 0.
    points, which = np.unique(directions.round(9) + 0, axis=0, return_inverse=True)
    pairs = KDTree(points).query_pairs(_chord(_ROUNDING), output_type="ndarray")
    links = coo_array((np.ones(len(pairs)), pairs.T), shape=(len(points),) * 2)
    _, clusters = connected_components(links, directed=False)
    _, first = np.unique(clusters, return_index=True)
    viewpoints = to_viewpoints(points[first]).round(3)
    viewpoints[:, 0] %= 360
    return viewpoints, clusters[which.ravel()]


def _places_by_object(viewpoints: NDArray, which: NDArray, objects: NDArray) -> NDArray:
    """Number the viewpoints by the first object seen from each, then ring by ring."""
    first_object = np.full(len(viewpoints), objects.max())
    np.minimum.at(first_object, which, objects)
    return np.lexsort([*viewpoints.T, first_object]).argsort()


def _places_around(azimuths: NDArray) -> NDArray:
    """Number the different azimuths around the circle, from its widest empty arc."""
    distinct, places = np.unique(azimuths, return_inverse=True)
    arcs = np.diff(distinct, prepend=distinct[-1] - 360)
    start = np.argmax(arcs > arcs.max() - _ROUNDING)
    return (places - start) % len(distinct)


def _is_near_test(
    directions: NDArray, objects: NDArray, is_test: NDArray, gap: float
) -> NDArray:
    """Mark the pictures less than `gap` degrees from a test view of their object."""
    if gap == 0:
        return is_test
    # A fourth coordinate sets objects further apart than any two directions.
    points = np.column_stack([directions, 3 * objects])
    reach = _chord(gap) * (1 - 1e-6)
    distances, _ = KDTree(points[is_test]).query(points, distance_upper_bound=reach)
    return np.isfinite(distances)


def _chord(degrees: float) -> float:
    return 2 * np.sin(np.radians(degrees) / 2)
