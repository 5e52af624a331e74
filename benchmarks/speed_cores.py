"""How much a second core gives: the table "cores" of speed.py."""

import copy
from functools import partial

import numpy as np
from sklearn.model_selection import GridSearchCV
from speed_tools import best_time, chairs, header, row
from threadpoolctl import threadpool_limits

import skviews
from skviews._evaluation.methods import default_methods
from skviews.datasets import make_chair_meshes, render_views, view_sphere


def jobs():
    """Map names to functions that, given `n_jobs`, set up a job with empty caches."""
    train, test = chairs(445, 256, 0.75, "equal"), chairs(8000, 256, 0.75).images
    X, y, meshes = train.images, train.target, make_chair_meshes(10)

    def method(fitted, name, *arguments):
        def set_up(n_jobs):
            model = copy.deepcopy(fitted).set_params(n_jobs=n_jobs)
            return partial(getattr(model, name), *arguments)

        return set_up

    def search(n_jobs):
        svm = default_methods(n_jobs)["svm"].model
        grid = {"onevsrestsvc__C": np.logspace(-1, 2, 16)}
        return partial(GridSearchCV(svm, grid, n_jobs=n_jobs).fit, X, y)

    def render(n_jobs):
        options = {"renderer": "software", "n_jobs": n_jobs}
        return partial(render_views, meshes, view_sphere(200), **options)

    recognizer = skviews.ViewRecognizer().fit(X, y, train.viewpoints)
    lcv = skviews.LCVTemplateClassifier().fit(X, y, train.viewpoints)
    transformers = (
        skviews.OrientedFilterFeatures,
        skviews.ObjectCropper,
        skviews.ViewDescriptor,
    )
    return {
        "Software rendering": render,
        **{
            f"`{t.__name__}`": method(t().fit(X, y), "transform", test)
            for t in transformers
        },
        "LCV, `predict`": method(lcv, "predict", test[::8]),
        "`ViewRecognizer.fit`": method(recognizer, "fit", X, y),
        "`ViewRecognizer.predict`": method(recognizer, "predict", test),
        "`ViewRecognizer.recognize`": method(recognizer, "recognize", test[::8]),
        "`GridSearchCV`, with `n_jobs` inside too": search,
    }


def first_and_later(job):
    """Time the first call, and the best of three more."""
    first, *later = (best_time(job, 0) for _ in range(4))
    return first, min(later)


def cores(_):
    header(
        "Two cores",
        "First call: one core, s",
        "Gain",
        "Later calls: one core, s",
        "Gain",
    )
    for name, set_up in jobs().items():
        with threadpool_limits(1):
            one = first_and_later(set_up(1))
        two = first_and_later(set_up(2))
        row(name, *(f"{a:.2f} | {a / b:.2f}x" for a, b in zip(one, two, strict=True)))
