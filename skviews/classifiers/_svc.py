"""The support vector machine of Blanz et al. (1996)."""

from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import config_context
from sklearn.base import _fit_context
from sklearn.svm import SVC
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import validate_data

from skviews._core.labels import check_labels, encode_labels
from skviews._core.nearest import ViewIndex, block_rows
from skviews._core.parallel import map_chunks, map_items
from skviews.classifiers._scores import FLOATS, BestScoreClassifier

#: The Gram matrix of this many views takes 3.2 GB.
MAX_VIEWS = 20_000
#: The squared mean of X, in variances, past which libsvm stalls on a polynomial kernel.
MAX_OFFSET = 25
#: libsvm gives up, with a warning, after this many steps.
MAX_STEPS = 10_000_000
#: The number of kernel values that are raised to a power at once, within the cache.
IN_CACHE = 2**15


class OneVsRestSVC(BestScoreClassifier):
    """One support vector machine for each object; the largest output wins.

    The machines share one Gram matrix, so the answers are those of
    ``OneVsRestClassifier(SVC(...))`` in a fraction of the time. That matrix limits
    `fit` to 20,000 views.

    Parameters
    ----------
    kernel : {"poly", "rbf", "linear"}, default="poly"
        As in :class:`~sklearn.svm.SVC`. "poly" is ``(gamma x.y + coef0) ** degree``.
    degree : int, default=5
        The degree of "poly".
    C : float, default=5.0
        The cost of a margin violation. The paper's weight of 10 is 5 in these terms.
    gamma : {"scale", "auto"} or float, default="scale"
        The kernel's scale: "scale" is ``1 / (n_features * X.var())`` and "auto" is
        ``1 / n_features``. Unlike in `SVC`, "scale" shrinks further when the mean of X
        is over five standard deviations, where the solver would never finish.
    coef0 : float, default=1.0
        The constant term of "poly". The paper has none; with it the kernel holds the
        lower degrees too, which errs less.
    n_jobs : int, default=None
        How many machines to train at once.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The objects' names.
    support_ : ndarray of shape (n_support,)
        The training rows that support any machine.
    support_vectors_ : ndarray of shape (n_support, n_features)
        Those rows.
    dual_coef_ : ndarray of shape (n_machines, n_support)
        Each machine's weights, the lambdas of equation 5.
        Two classes need only one machine.
    intercept_ : ndarray of shape (n_machines,)
        Each machine's bias.
    gamma_ : float
        The kernel's scale, as a number.

    References
    ----------
    V. Blanz, B. Schölkopf, H. Bülthoff, C. Burges, V. Vapnik and T. Vetter, "Comparison
    of view-based object recognition algorithms using realistic 3D models", 1996,
    section 2, equations 3 to 5.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from skviews import OneVsRestSVC, OrientedFilterFeatures
    >>> from skviews.datasets import make_chairs
    >>> train = make_chairs(3, 40, size=64)
    >>> test = make_chairs(3, 10, size=64, sampling="random", random_state=0)
    >>> model = make_pipeline(OrientedFilterFeatures(filters=False), OneVsRestSVC())
    >>> model.fit(train.images, train.target).score(test.images, test.target) > 0.9
    True
    """

    _parameter_constraints: ClassVar[dict] = {
        "kernel": [StrOptions({"poly", "rbf", "linear"})],
        "degree": [Interval(Integral, 1, None, closed="left")],
        "C": [Interval(Real, 0, None, closed="neither")],
        "gamma": [
            StrOptions({"scale", "auto"}),
            Interval(Real, 0, None, closed="neither"),
        ],
        "coef0": [Interval(Real, None, None, closed="neither")],
        "n_jobs": [Integral, None],
        "verbose": ["verbose"],
    }

    def __init__(
        self,
        *,
        kernel: str = "poly",
        degree: int = 5,
        C: float = 5.0,
        gamma: str | float = "scale",
        coef0: float = 1.0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.kernel = kernel
        self.degree = degree
        self.C = C
        self.gamma = gamma
        self.coef0 = coef0
        self.n_jobs = n_jobs
        self.verbose = verbose

    @classmethod
    def from_paper(cls, **params: Any) -> Self:
        """Use the paper's homogeneous polynomial kernel, of degree 5.

        Parameters
        ----------
        **params
            Any other arguments, which override the paper's.

        Returns
        -------
        OneVsRestSVC
        """
        paper: dict[str, Any] = {"kernel": "poly", "degree": 5, "C": 5.0, "coef0": 0.0}
        return cls(**(paper | params))

    @_fit_context(prefer_skip_nested_validation=True)
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train each object's machine against all other objects.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Described views; in the paper, r0..r4.
        y : array-like of shape (n_samples,)
            The objects' names.

        Returns
        -------
        self
        """
        y = check_labels(self, y)
        rows, labels = validate_data(self, X, y, dtype=FLOATS)
        if len(rows) > MAX_VIEWS:
            raise ValueError(
                f"OneVsRestSVC compares all views with all views and takes at most "
                f"{MAX_VIEWS:,}; got {len(rows):,}. Use ViewRecognizer instead."
            )
        self.classes_, codes = encode_labels(labels)
        self.gamma_ = self._kernel_scale(rows)

        positives = [1] if len(self.classes_) == 2 else range(len(self.classes_))
        machines = map_items(
            partial(solve_soft_margin, self._gram_matrix(rows), codes, self.C),
            positives,
            n_jobs=self.n_jobs,
            progress="Training machines" if self.verbose else None,
        )
        weights, self.intercept_ = map(np.array, zip(*machines, strict=True))
        self.support_ = np.flatnonzero(weights.any(axis=0))
        self.support_vectors_ = rows[self.support_]
        self.dual_coef_ = weights[:, self.support_]
        self._support_index = ViewIndex(self.support_vectors_)
        self._block_rows = block_rows(len(self.support_))
        return self

    def _score_block(self, X: NDArray) -> NDArray:
        similarity = self._kernel_matrix(X, self._support_index)
        outputs = machine_outputs(similarity, self.dual_coef_, self.intercept_)
        if len(self.classes_) == 2:  # Their difference is the one machine's output.
            return np.hstack([-outputs, outputs]) / 2
        return outputs

    def _kernel_scale(self, X: NDArray) -> float:
        if self.gamma == "auto":
            return 1 / X.shape[1]
        if self.gamma == "scale":
            variance = max(float(X.var()), float(X.mean()) ** 2 / MAX_OFFSET)
            return 1 / (X.shape[1] * variance) if variance else 1.0
        return float(self.gamma)

    def _gram_matrix(self, X: NDArray) -> NDArray:
        index = ViewIndex(X)
        with np.errstate(over="ignore", invalid="ignore"):
            gram = map_chunks(
                lambda rows: self._kernel_matrix(rows, index).astype(np.float64),
                X,
                chunk_size=2 * block_rows(len(X)),
            )
        # libsvm keeps kernel values in float32.
        if not np.abs(gram.diagonal()).max() < np.finfo(np.float32).max:
            raise ValueError(
                f"The kernel overflows on rows of length up to "
                f'{np.sqrt(index.norms.max()):.3g}. Use gamma="scale".'
            )
        return gram

    def _kernel_matrix(self, X: NDArray, index: ViewIndex) -> NDArray:
        if self.kernel == "rbf":
            return np.exp(-self.gamma_ * index.squared_distances(X))
        products = X @ index.rows.T
        if self.kernel == "poly":
            # Multiplying a few rows at a time, in cache, is far quicker than ``**``.
            for rows in np.array_split(products, 1 + products.size // IN_CACHE):
                rows *= self.gamma_
                rows += self.coef0
                base = rows.copy()
                for _ in range(self.degree - 1):
                    rows *= base
        return products


def solve_soft_margin(
    gram: NDArray, codes: NDArray, C: float, positive: int
) -> tuple[NDArray, float]:
    """Minimise equation 3 under the constraints of equation 4, for one class.

    Return the weight of every training row, and the bias. libsvm's objective is half of
    equation 3, so `C` is half of the paper's weight on the slack.
    """
    with config_context(assume_finite=True):
        machine = SVC(kernel="precomputed", C=C, max_iter=MAX_STEPS)
        machine.fit(gram, codes == positive)
    weights = np.zeros(len(codes))
    weights[machine.support_] = machine.dual_coef_[0]
    return weights, machine.intercept_[0]


def machine_outputs(kernel: NDArray, weights: NDArray, biases: NDArray) -> NDArray:
    """Equation 5 before its sign is taken, for each row and each machine."""
    return kernel @ weights.astype(kernel.dtype).T + biases
