"""The pairs of objects that cannot be told apart."""

import numpy as np
from numpy.typing import NDArray

from skviews._core.nearest import ViewIndex
from skviews.recognizer._photos.verification import Verifier

#: Another object's views must explain an object's to within this share of the noise,
#: and leave at most this many times the residual that its own other views leave.
MAX_RESIDUAL, MAX_RATIO = 0.5, 1.1
#: The views of each object that vote for its nearest rivals, and the votes of each.
N_VOTERS, N_VOTES = 3, 8


def find_confusable(
    verifier: Verifier, index: ViewIndex, codes: NDArray, among: NDArray
) -> list[tuple[int, int]]:
    """List the pairs of classes, with at least one `among`, that explain each other.

    `index` holds the same number of rows for each stored view, whose classes are
    `codes`.
    """
    copies = len(index.rows) // len(codes)
    voters = np.concatenate([verifier.trials(code)[:N_VOTERS] for code in among])
    owners = codes.repeat(copies)
    barred = owners, codes[voters]
    rivals = owners[index.nearest(index.rows[voters * copies], N_VOTES, barred)]
    pairs = np.stack(np.broadcast_arrays(codes[voters, None], rivals), axis=-1)
    return [
        (first, second)
        for first, second in np.unique(np.sort(pairs.reshape(-1, 2)), axis=0).tolist()
        if first != second
        and _explains(verifier, first, second, N_VOTERS)
        and _explains(verifier, first, second)
        and _explains(verifier, second, first)
    ]


def _explains(
    verifier: Verifier, rival: int, code: int, n_trials: int | None = None
) -> bool:
    """Tell whether a rival's views explain an object's as well as its own do."""
    trials = verifier.trials(code)[:n_trials]
    queries, rivals = verifier.histograms[trials], np.full(len(trials), rival)
    residuals, nearest = verifier.residuals(queries, rivals)
    if np.median(residuals.mean(axis=1)) > MAX_RESIDUAL:
        return False
    if min(len(verifier.views_of[each]) for each in (rival, code)) == 1:
        return bool(residuals.mean(axis=1).min() < MAX_RESIDUAL / 10)
    # The rival may have a view from the very same place, so each loses its nearest.
    other = verifier.residuals(queries, rivals, nearest)[0]
    other = np.mean(other * verifier.scales[code] / (verifier.scales[rival] + 1e-30), 1)
    own = verifier.residuals(queries, np.full(len(trials), code), trials)[0]
    return bool(np.median(other - MAX_RATIO * own.mean(axis=1)) <= 0)
