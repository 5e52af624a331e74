"""Whatever the pictures, a match is finite and nothing raises from deep inside."""

import numpy as np
import pytest

from skviews import LCVTemplateClassifier


def odd_picture(random, shape):
    """Draw noise, a few dots, a line, a block or nothing."""
    picture = np.full(shape, random.choice([0.0, 1.0]))
    kind, (height, width) = random.integers(5), shape[:2]
    if kind == 0:
        return random.random(shape)
    if kind == 1:
        picture[random.integers(height, size=2), random.integers(width, size=2)] = 0.5
    elif kind == 2:
        picture[random.integers(height)] = 0.5
    elif kind == 3:
        picture[random.integers(height) :, : random.integers(width) + 1] = 0.5
    return picture


@pytest.mark.parametrize("seed", range(45))
def test_any_pictures_give_finite_answers(seed):
    random = np.random.default_rng(seed)
    shape = *random.choice([3, 8, 9, 40, 257, 400], 2), random.choice([1, 3, 4])
    n = random.integers(2, 5)
    X = np.array([odd_picture(random, shape) for _ in range(n + 1)])
    viewpoints = [None, random.uniform(0, 90, n), random.uniform(0, 90, (n, 2))][
        seed % 3
    ]
    masks = X[:n, ..., 0] == 0.5 if seed % 2 else None
    model = LCVTemplateClassifier(
        prior=["auto", None][random.integers(2)], rigid=bool(random.integers(2))
    ).fit(X[:n], random.integers(2, size=n), viewpoints, masks=masks)

    assert model.predict_proba(X[n:]).sum() == pytest.approx(1)
    box = [None, (0, 0, 7, 5)][random.integers(2)]
    match = model.match(X[n], box=box, loss=random.choice(["squared", "robust"]))
    figures = [match.correlation, match.neg_log_posterior, match.residual, match.roll]
    assert np.isfinite([*figures, *match.coefficients]).all()
    assert np.isfinite(match.image).all()
    if viewpoints is not None:
        assert np.isfinite([*match.viewpoint, match.viewpoint_std]).all()


def test_an_object_too_faint_to_outline_gives_a_failed_match():
    X = np.ones((2, 600, 600))
    X[:, 3, 3] = X[0, 590, 580] = X[1, 590, 590] = 0
    model = LCVTemplateClassifier().fit(X, [0, 0], masks=X == 0)
    match = model.match(X[0])
    assert not match.converged
    assert np.isfinite([*match.coefficients, match.correlation]).all()
