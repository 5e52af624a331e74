"""The same work on a Dask cluster of two worker processes, on loopback."""

import os
import signal
from contextlib import suppress
from functools import partial

import numpy as np
import pytest
from distributed import Client, LocalCluster
from joblib import Parallel, delayed, parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skviews import (
    LCVTemplateClassifier,
    OneVsRestSVC,
    OrientedFilterFeatures,
    ViewRecognizer,
)
from skviews._core.parallel import map_items
from skviews.datasets import make_chairs
from skviews.model_selection import ViewpointSplit


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def on_cluster(client):
    """Give a function that makes a call, and checks that it used the cluster."""

    def tasks_run():
        counts = client.run(lambda dask_worker: dask_worker.state.executed_count)
        return sum(counts.values())

    def call(function, *args, **kwargs):
        before = tasks_run()
        with parallel_config(backend="dask"):
            result = function(*args, **kwargs)
        assert tasks_run() > before + 1
        return result

    return call


def test_rendering_to_a_file_and_features_from_it(on_cluster, chairs, tmp_path):
    options = {"size": 64, "renderer": "software", "memmap": tmp_path / "views.npy"}
    views = on_cluster(make_chairs, 4, 24, **options).images
    assert_array_equal(views, chairs.images)

    np.save(tmp_path / "large.npy", views.repeat(4, axis=1).repeat(4, axis=2))
    large = np.load(tmp_path / "large.npy", mmap_mode="r")
    there = on_cluster(OrientedFilterFeatures().fit_transform, large)
    assert_allclose(there, OrientedFilterFeatures().fit_transform(large), atol=1e-4)


def test_lcv_matching(on_cluster, chairs, new_chair_views):
    model = LCVTemplateClassifier().fit(chairs.images, chairs.target, chairs.viewpoints)
    there = on_cluster(model.predict_viewpoint, new_chair_views.images)
    assert_allclose(there, model.predict_viewpoint(new_chair_views.images), atol=1e-2)


def test_recognizer(on_cluster, chairs, new_chair_views):
    catalogue = chairs.images[::2], chairs.target[::2], chairs.viewpoints[::2]
    model = on_cluster(ViewRecognizer().fit, *catalogue)
    there = on_cluster(model.recognize, new_chair_views.images)
    here = ViewRecognizer().fit(*catalogue).recognize(new_chair_views.images)
    assert_array_equal(there.label, here.label)
    assert_allclose(there.score, here.score, atol=1e-2)
    assert_allclose(there.elevation, here.elevation, atol=0.1)


def test_grid_search(on_cluster, chairs):
    svm = make_pipeline(OrientedFilterFeatures(filters=False), OneVsRestSVC())
    grid = {"orientedfilterfeatures__resolution": [2, 16]}

    def scores():
        search = GridSearchCV(svm, grid, cv=ViewpointSplit(2), error_score="raise")
        search.fit(chairs.images, chairs.target, groups=chairs.viewpoints)
        return search.cv_results_["mean_test_score"]

    assert_array_equal(on_cluster(scores), scores())


def test_a_task_keeps_its_own_maps_to_itself(on_cluster):
    def map_in_place():
        seen = []
        list(map_items(seen.append, range(3), n_jobs=None))
        return seen

    calls = [delayed(map_in_place)()] * 2
    assert on_cluster(lambda: Parallel()(calls)) == [[0, 1, 2]] * 2


def test_the_model_does_not_travel_with_each_chunk(on_cluster, chairs):
    copies = []

    def thumbnails(crops):
        return crops[:, ::8, ::8].reshape(len(crops), -1)

    class Counted(partial):
        def __deepcopy__(self, _):
            return self

        def __reduce__(self):
            copies.append(self)
            return partial, (thumbnails,)

    model = ViewRecognizer(features=FunctionTransformer(Counted(thumbnails)))
    model.fit(chairs.images[::8], chairs.target[::8])
    counts = []
    for n_pictures in (64, 640):
        copies.clear()
        on_cluster(model.predict, np.resize(chairs.images, (n_pictures, 64, 64)))
        counts.append(len(copies))
    assert counts[0] == counts[1] > 0


def test_an_error_names_its_picture_and_spoils_nothing(on_cluster, chairs):
    pictures = chairs.images.copy()
    pictures[70] = 255
    with pytest.raises(ValueError, match=r"no object in X\[70\]"):
        on_cluster(ViewRecognizer().fit, pictures, chairs.target)
    assert on_cluster(list, map_items(abs, [-1, -2], n_jobs=None)) == [1, 2]


def test_a_killed_worker_loses_nothing(client, tmp_path):
    table, chunks = np.arange(1e5), np.arange(20_000).reshape(20, -1)
    workers = set(client.run(os.getpid).values())
    kill = getattr(signal, "SIGKILL", signal.SIGTERM)

    def look_up(chunk):
        """The first worker to get work, and so the first to hold the table, dies."""
        with suppress(FileExistsError):
            (tmp_path / "killed").touch(exist_ok=False)
            assert os.getpid() in workers
            os.kill(os.getpid(), kill)
        return table[chunk]

    with parallel_config(backend="dask"):
        results = list(map_items(look_up, chunks, n_jobs=None))
    assert_array_equal(results, chunks)
    client.wait_for_workers(2)
    assert set(client.run(os.getpid).values()) != workers
