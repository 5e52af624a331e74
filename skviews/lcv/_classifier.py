"""Recognition by a Bayesian linear combination of views (Zografos and Buxton, 2008)."""

import cmath
import math
from collections.abc import Callable
from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, _fit_context
from sklearn.utils import Tags, check_random_state
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from skviews._core.labels import (
    UnknownLabelMixin,
    check_labels,
    encode_labels,
    with_unknown,
)
from skviews._core.parallel import map_chunks
from skviews._core.viewpoints import check_viewpoints
from skviews._image.background import BACKGROUND_CONSTRAINT, Background
from skviews._io.pictures import check_pictures
from skviews.lcv._checks import (
    check_bounds,
    check_box,
    check_coefficients,
    check_image,
    check_landmarks,
    check_masks,
    check_pair,
)
from skviews.lcv._match import Match
from skviews.lcv._objective import Objective
from skviews.lcv._optimizers import BUDGETS, Settings
from skviews.lcv._pair import ViewPair, pair_from_basis
from skviews.lcv._posterior import Posterior, sample_match
from skviews.lcv._prior import LCVPrior
from skviews.lcv._search import (
    Catalogue,
    Search,
    adjacent_views,
    look_alike_angle,
    match_near,
    misfits_of,
    pairs_of,
    partners,
    probabilities,
    rank,
    refine,
    stored_pair,
)
from skviews.lcv._views import Target, make_target

#: The paper's bounds for differential evolution, and its start for the simplex.
PAPER_BOUNDS = ((-5.0, 5.0), *[(-1.0, 1.0)] * 4) * 2
PAPER_START = (1.0, 1.0, 0.5, 1.0, 0.5, 1.0, 1.0, 0.9, 0.5, 1.4)
#: The paper states no noise. This makes its two terms about equal, as in its figure 2a.
PAPER_NOISE = 0.5


class LCVTemplateClassifier(UnknownLabelMixin, BaseEstimator):
    """Recognise an object by synthesising the picture from two of its stored views.

    Neighbouring views of an object form pairs. Ten coefficients warp and blend a pair
    into any view near it, and the most probable ones are sought for each likely object.
    The object whose synthesis fits best wins, and its coefficients give the viewpoint.

    Parameters
    ----------
    optimizer : {"gauss-newton", "de", "simplex"} or callable, default="gauss-newton"
        Coarse-to-fine Gauss-Newton, differential evolution, or Nelder-Mead with
        restarts. A callable is called as ``optimizer(cost, x0, bounds)`` and returns
        the ten coefficients, or a SciPy result that holds them.
    prior : "auto", LCVPrior or None, default="auto"
        "auto" learns one for each pair from a built-in shape. None is maximum
        likelihood.
    noise_std : "auto" or float, default="auto"
        The noise in a pixel, with white at 1. "auto" reads it from the residuals, and
        raises it as far as they are correlated between pixels.
    max_evaluations : int, default=None
        The budget for one pair: by default 200 for Gauss-Newton, 20,000 for "de" and
        1,000 for "simplex".
    bounds : array-like of shape (10, 2), default=None
        The least and greatest a0..a4, b0..b4. Without them "de" searches a box around
        the start.
    x0 : array-like of shape (10,), default=None
        Where the search starts; by default, where the silhouettes align.
    population_size : int, default=100
        The number of individuals in differential evolution.
    anneal : bool, default=True
        Run the simplex's three restarts with 100, 10 and 1 times the noise, so that the
        prior leads it at first. The paper does not.
    rigid : bool, default=True
        Allow only views of a rigid object, by the affine trifocal constraints,
        which leave seven of the ten degrees of freedom.
    fit_brightness : bool, default=True
        Fit a gain and an offset to the object's brightness.
    n_candidates : int or None, default=10
        The most objects that are matched against a picture. Thumbnails choose them and
        their pairs, and other rolls are tried if none fits well. None matches every
        pair of every object, at one roll.
    min_correlation : float, default=None
        `predict` gives `unknown_label` where the best match correlates less than this.
    unknown_label : object, default=None
        The answer for a picture that no object explains; `min_correlation` needs it.
    max_size : int or None, default=128
        Pictures are halved until no side is longer, and then compared.
    background : {"auto", "white", "black"}, float or RGB triple, default="auto"
        The background behind the objects; "auto" reads it from each picture.
    image_shape : tuple of int, default=None
        The (h, w) or (h, w, c) of pictures that come as flat rows.
    n_jobs : int, default=None
        The number of pictures matched at once, as joblib counts.
    random_state : int, RandomState or None, default=0
        Seeds "de", "simplex" and :meth:`sample_posterior`, once, in `fit`.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The objects' names.
    picture_shape_ : tuple of int
        The (h, w) of the stored views.
    n_features_in_ : int
        The number of values in one of them.

    See Also
    --------
    ViewRecognizer : Quicker, takes pictures of any size, and uses LCV for viewpoints.
    skviews.lcv.ViewPair : Equations 1 and 2 for two views.

    References
    ----------
    V. Zografos and B. F. Buxton, "A Bayesian approach to 3D object recognition using
    linear combination of 2D views", Proceedings of the Third International Conference
    on Computer Vision Theory and Applications (VISAPP), 2008, pp. 295-298.
    https://doi.org/10.5220/0001081902950298

    Examples
    --------
    >>> from skviews import LCVTemplateClassifier
    >>> from skviews.datasets import make_chairs
    >>> from skviews.metrics import angular_error
    >>> train = make_chairs(3, 60, size=96)
    >>> test = make_chairs(3, 5, size=96, sampling="random", random_state=0)
    >>> model = LCVTemplateClassifier()
    >>> model = model.fit(train.images, train.target, viewpoints=train.viewpoints)
    >>> model.score(test.images, test.target)
    1.0
    >>> errors = angular_error(test.viewpoints, model.predict_viewpoint(test.images))
    >>> bool(sorted(errors)[7] < 3)
    True
    """

    __metadata_request__fit: ClassVar[dict] = {
        "viewpoints": True,
        "landmarks": True,
        "masks": True,
    }

    _parameter_constraints: ClassVar[dict] = {
        "optimizer": [StrOptions({"gauss-newton", "de", "simplex"}), callable],
        "prior": [StrOptions({"auto"}), LCVPrior, None],
        "noise_std": [StrOptions({"auto"}), Interval(Real, 0, None, closed="neither")],
        "max_evaluations": [Interval(Integral, 1, None, closed="left"), None],
        "bounds": ["array-like", None],
        "x0": ["array-like", None],
        "population_size": [Interval(Integral, 5, None, closed="left")],
        "anneal": ["boolean"],
        "rigid": ["boolean"],
        "fit_brightness": ["boolean"],
        "n_candidates": [Interval(Integral, 1, None, closed="left"), None],
        "min_correlation": [Interval(Real, -1, 1, closed="both"), None],
        "unknown_label": "no_validation",
        "max_size": [Interval(Integral, 8, None, closed="left"), None],
        "background": BACKGROUND_CONSTRAINT,
        "image_shape": ["array-like", None],
        "n_jobs": [Integral, None],
        "random_state": ["random_state"],
        "verbose": ["verbose"],
    }

    def __init__(
        self,
        *,
        optimizer: str | Callable[..., Any] = "gauss-newton",
        prior: LCVPrior | Literal["auto"] | None = "auto",
        noise_std: float | Literal["auto"] = "auto",
        max_evaluations: int | None = None,
        bounds: ArrayLike | None = None,
        x0: ArrayLike | None = None,
        population_size: int = 100,
        anneal: bool = True,
        rigid: bool = True,
        fit_brightness: bool = True,
        n_candidates: int | None = 10,
        min_correlation: float | None = None,
        unknown_label: Any = None,
        max_size: int | None = 128,
        background: Background = "auto",
        image_shape: tuple[int, ...] | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        self.optimizer = optimizer
        self.prior = prior
        self.noise_std = noise_std
        self.max_evaluations = max_evaluations
        self.bounds = bounds
        self.x0 = x0
        self.population_size = population_size
        self.anneal = anneal
        self.rigid = rigid
        self.fit_brightness = fit_brightness
        self.n_candidates = n_candidates
        self.min_correlation = min_correlation
        self.unknown_label = unknown_label
        self.max_size = max_size
        self.background = background
        self.image_shape = image_shape
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    @classmethod
    def from_paper(cls, optimizer: str = "de", **params: Any) -> Self:
        """Set the paper's budgets, bounds and start, and switch every extension off.

        Parameters
        ----------
        optimizer : {"de", "simplex", "gauss-newton"}, default="de"
            Differential evolution gets the paper's bounds. The others get its start,
            which is far from the answer on purpose and lies outside those bounds.
        **params
            Any other arguments, which override the paper's.

        Returns
        -------
        LCVTemplateClassifier
        """
        paper: dict[str, Any] = {
            "max_evaluations": BUDGETS.get(optimizer),
            "bounds": PAPER_BOUNDS if optimizer == "de" else None,
            "x0": None if optimizer == "de" else PAPER_START,
            "noise_std": PAPER_NOISE,
            "anneal": False,
            "rigid": False,
            "fit_brightness": False,
            "n_candidates": None,
            "max_size": None,
        }
        return cls(optimizer=optimizer, **(paper | params))

    @_fit_context(prefer_skip_nested_validation=True)
    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        viewpoints: ArrayLike | None = None,
        landmarks: ArrayLike | None = None,
        masks: ArrayLike | None = None,
    ) -> Self:
        """Store the views. Their correspondences are found when first needed.

        Parameters
        ----------
        X : array-like of shape (n, h, w) or (n, h, w, c)
            Views of the objects. They are kept without a copy, so do not change them.
        y : array-like of shape (n,)
            The objects' names.
        viewpoints : array-like of shape (n, 2) or (n,), default=None
            With these, views pair up by direction; without, by likeness. An object
            whose views all have one elevation is taken to stand on a turntable.
        landmarks : array-like of shape (n, k, 2), default=None
            Pixel (x, y) of points of each object, NaN where hidden. By default they
            are found.
        masks : array-like of shape (n, h, w), default=None
            The objects' pixels, as booleans or as coverage. By default they are found.

        Returns
        -------
        self
        """
        labels = check_labels(self, y)
        if self.min_correlation is not None and self.unknown_label is None:
            raise ValueError("min_correlation needs an unknown_label to give below it.")
        pictures = check_pictures(self, X, reset=True)
        check_consistent_length(pictures, labels)
        classes, codes = encode_labels(labels, min_classes=1)
        n, size = len(pictures), self.picture_shape_
        owners = [f"object {name!r}" for name in labels.tolist()]
        catalogue = Catalogue(
            pictures,
            codes,
            None if viewpoints is None else check_viewpoints(viewpoints, n),
            None if landmarks is None else check_landmarks(landmarks, size, owners),
            None if masks is None else check_masks(masks, n, size),
            self.background,
        )
        if catalogue.landmarks is not None:
            for view, owner in enumerate(owners):
                if partners(catalogue, view)[0] == view:
                    for other in adjacent_views(catalogue, view):
                        check_pair(catalogue.landmarks[[view, other]], owner)
        self._search = Search(catalogue, self._settings(), self.n_candidates)
        self.classes_ = classes
        return self

    def predict(self, X: ArrayLike) -> NDArray:
        """Name the object in each picture.

        Parameters
        ----------
        X : array-like of shape (n, h, w) or (n, h, w, c)
            Pictures of the stored views' size.

        Returns
        -------
        ndarray of shape (n,)
            The object that explains each best, or `unknown_label`.
        """
        codes = self._map(partial(_best_code, least=self.min_correlation), X)
        if self.min_correlation is None:
            return self.classes_[codes]
        return with_unknown(self.classes_, self.unknown_label)[codes]

    def predict_proba(self, X: ArrayLike) -> NDArray:
        """Give the probability of each object, which falls as a power of its residual.

        Parameters
        ----------
        X : array-like of shape (n, h, w) or (n, h, w, c)
            Pictures of the stored views' size.

        Returns
        -------
        ndarray of shape (n, n_classes)
        """
        return self._map(_probabilities, X)

    def predict_viewpoint(self, X: ArrayLike) -> NDArray:
        """Tell where each picture's object is seen from.

        Parameters
        ----------
        X : array-like of shape (n, h, w) or (n, h, w, c)
            Pictures of the stored views' size.

        Returns
        -------
        ndarray of shape (n, 2)
            Azimuth and elevation in degrees.
        """
        check_is_fitted(self)
        if self._search.catalogue.viewpoints is None:
            raise ValueError(
                "predict_viewpoint needs the viewpoints to be given to fit."
            )
        return self._map(_viewpoint, X)

    def correlation(self, X: ArrayLike) -> NDArray:
        """Match every object against each picture.

        Parameters
        ----------
        X : array-like of shape (n, h, w) or (n, h, w, c)
            Pictures of the stored views' size.

        Returns
        -------
        ndarray of shape (n, n_classes)
            Pearson's correlation of each synthesis with the picture, over the frame.
        """
        return self._map(_correlations, X)

    def match(
        self,
        image: ArrayLike,
        label: Any = None,
        *,
        near: int | None = None,
        roll: float = 0.0,
        box: ArrayLike | None = None,
        loss: Literal["squared", "robust"] = "squared",
        mask: ArrayLike | None = None,
    ) -> Match:
        """Find the view of an object that best explains one picture.

        Parameters
        ----------
        image : array-like of shape (h, w) or (h, w, c)
            The target: of the stored views' size, or of any size with `box`.
        label : object, default=None
            The object to match; by default the best, or the one that `near` shows.
        near : int, default=None
            The index, in `fit`, of a view to start from, which spares the shortlist.
        roll : float, default=0
            The roll to start from, in degrees counter-clockwise; with `near`, against
            that view.
        box : (x0, y0, x1, y1), default=None
            About where the object lies, hidden parts included; it fills
            ``image[y0:y1, x0:x1]``.
        loss : {"squared", "robust"}, default="squared"
            "robust" discounts the pixels of things in front. With it or with `box` the
            background may be cluttered: only the object's own pixels and rim count.
        mask : array-like of shape (h, w), default=None
            The object's pixels in `image`, if known, which spares finding them.

        Returns
        -------
        Match
        """
        check_is_fitted(self)
        search, catalogue = self._search, self._search.catalogue
        target = _check_target(catalogue, image, box, loss, mask)
        if not np.isfinite(roll):
            raise ValueError(f"roll must be a finite angle in degrees; got {roll}.")
        rotation = cmath.exp(-1j * math.radians(roll))
        code = None if label is None else self._code_of(label)
        if near is None:
            ranking = rank(search, target, rotation, code)
            found = refine(search, ranking.best)
            angle = look_alike_angle(catalogue, ranking.shortlist, found)
        else:
            n = len(catalogue.codes)
            if not isinstance(near, Integral) or not 0 <= near < n:
                raise ValueError(
                    f"near must index one of the {n} stored views; got {near!r}."
                )
            if code not in (None, catalogue.codes[near]):
                raise ValueError(
                    f"Stored view {near} does not show the object {label!r}."
                )
            found = refine(search, match_near(search, target, rotation, int(near)))
            angle = 0.0
        name = self.classes_[catalogue.codes[found.views[0]], None].tolist()[0]
        return Match(name, found.fit, angle)

    def objective(self, image: ArrayLike, label: Any = None) -> Objective:
        """Give equation 3 as a function of the coefficients.

        Parameters
        ----------
        image : array-like of shape (h, w) or (h, w, c)
            The target.
        label : object, default=None
            The object; by default the best.

        Returns
        -------
        Objective
            For the pair that :meth:`match` ends on.
        """
        return self.match(image, label).objective

    def sample_posterior(
        self, image: ArrayLike, label: Any = None, n_samples: int = 10_000
    ) -> Posterior:
        """Sample the coefficients from equation 3, by Markov chain Monte Carlo.

        Parameters
        ----------
        image : array-like of shape (h, w) or (h, w, c)
            The target.
        label : object, default=None
            The object; by default the best.
        n_samples : int, default=10_000
            The number of samples to keep after warm-up.

        Returns
        -------
        Posterior

        Warns
        -----
        ConvergenceWarning
            If the chains are too short to trust.
        """
        check_is_fitted(self)
        settings = self._search.settings
        if settings.prior is None and settings.bounds is None:
            raise ValueError(
                "sample_posterior needs bounds when prior=None: the pictures leave "
                "some coefficients free, so the posterior would be improper."
            )
        if not isinstance(n_samples, Integral) or n_samples < 1:
            raise ValueError(
                f"n_samples must be a positive integer; got {n_samples!r}."
            )
        return sample_match(self.match(image, label), n_samples)

    def pair(self, label: Any, index: int = 0) -> ViewPair:
        """Give one of an object's pairs of basis views.

        Parameters
        ----------
        label : object
            The object's name.
        index : int, default=0
            Which pair, in the order of the views in `fit`. A view with no neighbour is
            paired with itself.

        Returns
        -------
        ViewPair
        """
        check_is_fitted(self)
        pairs = pairs_of(self._search.catalogue, self._code_of(label))
        if not -len(pairs) <= index < len(pairs):
            raise IndexError(
                f"Object {label!r} has {len(pairs)} pairs; got index {index}."
            )
        return pair_from_basis(stored_pair(self._search.catalogue, *pairs[index]))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags

    def _settings(self) -> Settings:
        return Settings(
            optimizer=self.optimizer,
            prior=self.prior,
            noise_std=None if self.noise_std == "auto" else float(self.noise_std),
            max_evaluations=self.max_evaluations,
            bounds=None if self.bounds is None else check_bounds(self.bounds),
            x0=None if self.x0 is None else check_coefficients(self.x0, "x0"),
            population_size=self.population_size,
            anneal=self.anneal,
            rigid=self.rigid,
            fit_brightness=self.fit_brightness,
            max_size=self.max_size,
            seed=int(check_random_state(self.random_state).randint(2**31)),
        )

    def _code_of(self, label: Any) -> int:
        names = self.classes_.tolist()
        if label not in names:
            raise ValueError(f"label {label!r} is not among the objects seen in fit.")
        return names.index(label)

    def _map(self, answer: Callable[[Search, Target], Any], X: ArrayLike) -> NDArray:
        check_is_fitted(self)
        return map_chunks(
            partial(_answer_each, answer, self._search),
            check_pictures(self, X, reset=False),
            chunk_size=4,
            n_jobs=self.n_jobs,
            progress="Matching" if self.verbose else None,
        )


def _check_target(
    catalogue: Catalogue,
    image: ArrayLike,
    box: ArrayLike | None,
    loss: str,
    mask: ArrayLike | None,
) -> Target:
    stored_size = catalogue.pictures.shape[1:3]
    pixels = check_image(image, stored_size)
    size = pixels.shape[:2]
    if box is None and size != stored_size:
        raise ValueError(
            f"image has the size {size}, but the stored views have {stored_size}. "
            "To search another size, give a starting box."
        )
    if loss not in ("squared", "robust"):
        raise ValueError(f"loss must be 'squared' or 'robust'; got {loss!r}.")
    return make_target(
        pixels,
        catalogue.background,
        catalogue.grey,
        None if mask is None else check_masks(np.asarray(mask)[None], 1, size)[0],
        None if box is None else check_box(box, size),
        robust=loss == "robust",
    )


def _answer_each(
    answer: Callable[[Search, Target], Any], search: Search, pictures: NDArray
) -> NDArray:
    background, grey = search.catalogue.background, search.catalogue.grey
    return np.array(
        [answer(search, make_target(x, background, grey)) for x in pictures]
    )


def _best_code(search: Search, target: Target, least: float | None) -> int:
    """Give the best object's index, or -1 if it correlates less than `least`."""
    if least is None:
        return int(misfits_of(search, target).argmin())
    ranking = rank(search, target)
    correlation = Match(None, refine(search, ranking.best).fit).correlation
    return int(ranking.misfits.argmin()) if correlation >= least else -1


def _probabilities(search: Search, target: Target) -> NDArray:
    return probabilities(misfits_of(search, target))


def _viewpoint(search: Search, target: Target) -> NDArray:
    return Match(None, refine(search, rank(search, target).best).fit).viewpoint


def _correlations(search: Search, target: Target) -> list[float]:
    codes = range(len(search.catalogue.views_of))
    best = (rank(search, target, code=code, retry=False).best for code in codes)
    return [Match(None, refine(search, found).fit).correlation for found in best]
