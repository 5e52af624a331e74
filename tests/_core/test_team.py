"""Work that is shared with real helper processes."""

import os
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from skviews._core.parallel import helpers, map_items
from skviews._core.parallel.parcels import Pickled
from skviews._core.parallel.team import Lanes

HERE = os.getpid()


@pytest.fixture(autouse=True)
def no_helpers_left():
    yield
    helpers.dismiss()


def with_help(work, n_items=40):
    """Map `work`, dawdling here until a helper has had its share: (result, pid)."""

    def slowly(item):
        time.sleep(0.02 if os.getpid() == HERE else 0)
        return work(item), os.getpid()

    for _ in range(100):
        results = list(map_items(slowly, range(n_items), n_jobs=2, holds_gil=True))
        if len({owner for _, owner in results}) == 2:
            return results
    pytest.fail("No helper took part.")


def test_results_keep_their_order_and_both_processes_work():
    table = np.arange(10**6) ** 2
    results = with_help(lambda index: table[index])
    assert [value for value, _ in results] == [index**2 for index in range(40)]
    assert len({owner for _, owner in results} - {HERE}) == 1


def test_a_helper_keeps_its_cache_between_jobs_but_not_for_another_model():
    class Model:
        def __init__(self, name):
            self.name, self.calls = name, 0

        def __reduce__(self):
            return Model, (self.name,)

        def __call__(self, _):
            self.calls += 1
            return self.name, self.calls

    def seen_by_helper(name):
        return [seen for seen, owner in with_help(Model(name)) if owner != HERE]

    first, again, other = map(seen_by_helper, "aab")
    assert min(again) > max(first)
    assert {name for name, _ in other} == {"b"}


def test_relative_paths_follow_the_callers_folder(tmp_path, monkeypatch):
    for name in ("old", "new"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "label").write_text(name)
        monkeypatch.chdir(tmp_path / name)
        results = with_help(lambda _: Path("label").read_text())
        assert {text for text, _ in results} == {name}


def test_maps_inside_a_team_are_plain_loops():
    def is_plain(_):
        threads = map_items(lambda _: threading.get_ident(), range(4), n_jobs=2)
        return set(threads) == {threading.get_ident()}

    assert all(plain for plain, _ in with_help(is_plain))


def test_a_helper_that_dies_loses_nothing_and_is_replaced(tmp_path):
    def die_elsewhere(item):
        if os.getpid() != HERE:
            (tmp_path / "died").touch()
            os._exit(1)
        time.sleep(0.02)
        return item

    with_help(abs)
    results = map_items(die_elsewhere, range(40), n_jobs=2, holds_gil=True)
    assert list(results) == list(range(40))
    assert (tmp_path / "died").exists()
    assert [value for value, _ in with_help(abs)] == list(range(40))


def test_the_first_error_is_raised_after_the_results_before_it():
    def refuse_late(item):
        time.sleep(0.01)
        if item >= 25:
            raise ValueError(f"bad item {item}")
        return item

    with_help(abs)
    results = map_items(refuse_late, range(40), n_jobs=2, holds_gil=True)
    assert [next(results) for _ in range(25)] == list(range(25))
    with pytest.raises(ValueError, match="bad item 25"):
        next(results)


def test_a_function_that_cannot_be_pickled_runs_here():
    lock = threading.Lock()

    def locked(item):
        with lock:
            time.sleep(0.02)
        return item

    assert list(map_items(locked, range(40), n_jobs=2, holds_gil=True)) == [*range(40)]


def test_without_a_folder_to_write_in_the_work_is_done_here(tmp_path, monkeypatch):
    with_help(abs)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "missing"))
    naps = map_items(time.sleep, [0.01] * 20, n_jobs=2, holds_gil=True)
    assert list(naps) == [None] * 20


def test_no_file_outlives_a_job(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with_help(abs)
    assert list(tmp_path.glob("skviews-*")) == []


@pytest.mark.parametrize("seed", range(20))
def test_lanes_give_each_item_once_whoever_asks(seed):
    random = np.random.default_rng(seed)
    n_items, n_lanes = random.integers(1, [400, 6])
    lanes = Lanes(n_items, n_lanes)
    taken = [lanes.take(lane) for lane in random.integers(n_lanes, size=n_items)]
    assert sorted(taken) == list(range(n_items))
    assert lanes.take(0) is None


def test_a_parcel_opens_as_its_object_and_is_named_by_its_content(tmp_path):
    grid = np.arange(35.0).reshape(5, 7)
    value = {"odd": np.arange(3, dtype=np.uint8), "turned": grid.T, "cut": grid[:, ::2]}
    opened = Pickled(value).write(tmp_path / "parcel").open()
    np.testing.assert_equal(opened, value)
    assert all(a.flags.aligned and a.flags.writeable for a in opened.values())
    before = Pickled(value).digest()
    assert Pickled(value).digest() == before
    value["odd"][0] = 9
    assert Pickled(value).digest() != before
