"""Work that holds the GIL, shared between the calling process and helper processes.

The caller never stops working, so helpers can only save time: whatever one is late
with or fails at, because it is still starting or has died, the caller does itself.
"""

import math
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

from joblib import parallel_config
from numpy.typing import NDArray

from skviews._core.parallel import helpers
from skviews._core.parallel.blas import single_threaded_blas
from skviews._core.parallel.parcels import Pickled

Items = Sequence[Any] | NDArray

#: One more helper may be started for each time that this much work has been asked for.
SECONDS_PER_HELPER = 0.5
#: A job is shared if it takes this long, and longer than sending its function does.
LEAST_SECONDS, BYTES_PER_SECOND = 0.02, 5e8
#: The most neighbouring items that are dealt to one process.
MAX_RUN = 64
#: The items that a helper has in hand, so that it need not wait for the next.
IN_HAND = 2

_seconds_asked = 0.0


def work_as_team(function: Callable, items: Items, n_jobs: int) -> Generator:
    """Yield ``function(item)`` for each item: alone until the pace is known."""
    global _seconds_asked
    function = partial(_without_workers, function)
    # The first item may load kernels or fill caches, and so overstate the need.
    n_timed = 1 if helpers.count() else 2
    pace = math.inf
    for item in items[:n_timed]:
        start = perf_counter()
        result = function(item)
        pace = min(pace, perf_counter() - start)
        yield result
    rest = items[n_timed:]
    seconds = pace * len(rest)
    _seconds_asked += seconds
    n_helpers = min(n_jobs - 1, len(rest) - 1, int(_seconds_asked / SECONDS_PER_HELPER))
    team = None
    if n_helpers > 0 and seconds > LEAST_SECONDS:
        # A user's model may hold a lock, and a container may have no folder to write.
        with suppress(Exception):
            pickled = Pickled(function)
            if seconds > pickled.nbytes / BYTES_PER_SECOND:
                team = Team(function, pickled, rest, n_helpers)
    yield from map(function, rest) if team is None else team.results(pace)


def _without_workers(function: Callable, item: Any) -> Any:
    with parallel_config(backend="sequential"):
        return function(item)


class Lanes:
    """The indices of the items, dealt to processes; the caller has the last lane.

    Neighbouring items tend to need the same cached things, and so does a repeated job.
    So the deal is in runs, and always the same.
    """

    def __init__(self, n_items: int, n_lanes: int) -> None:
        run = min(math.ceil(n_items / n_lanes), MAX_RUN)
        self._lanes: list[deque[int]] = [deque() for _ in range(n_lanes)]
        for index in range(n_items):
            self._lanes[index // run % n_lanes - 1].append(index)
        self._lock = threading.Lock()

    def take(self, lane: int) -> int | None:
        """Take the next of a lane, else the last of the longest; None at the end."""
        with self._lock:
            if self._lanes[lane]:
                return self._lanes[lane].popleft()
            longest = max(self._lanes, key=len)
            return longest.pop() if longest else None


class Team:
    """One job: the caller works through its lane, and threads feed the helpers'."""

    def __init__(
        self, function: Callable, pickled: Pickled, items: Items, n_helpers: int
    ) -> None:
        self.function, self.pickled = function, pickled
        self.items, self.n_helpers = items, n_helpers
        self.lanes = Lanes(len(items), n_helpers + 1)
        self.futures: dict[int, Future] = {i: Future() for i in range(len(items))}
        self.is_over = False
        self.scratch = TemporaryDirectory(prefix="skviews-", ignore_cleanup_errors=True)
        self.folder = Path(self.scratch.name)

    def results(self, patience: float) -> Generator:
        """Yield the results in order, waiting at most `patience` seconds for each."""
        try:
            with single_threaded_blas():
                self._in_background(self._brief)
                for index in range(len(self.items)):
                    yield self._result(index, patience)
        except KeyboardInterrupt:
            self.is_over = True
            helpers.dismiss()
            raise
        finally:
            self.is_over = True
            self.scratch.cleanup()

    def _result(self, index: int, patience: float) -> Any:
        future = self.futures[index]
        while not future.done() and (own := self.lanes.take(-1)) is not None:
            try:
                self.futures[own].set_result(self.function(self.items[own]))
            except Exception as error:  # It is raised in its turn.
                self.futures[own].set_exception(error)
        is_done = wait([future], patience).done
        del self.futures[index]
        return future.result() if is_done else self.function(self.items[index])

    def _brief(self) -> None:
        function = self.pickled.write(self.folder / "function")
        brief = helpers.Brief(self.pickled.digest(), function, Path.cwd())
        for lane in [*range(self.n_helpers)] * IN_HAND:
            self._in_background(self._feed, lane, brief)

    def _feed(self, lane: int, brief: helpers.Brief) -> None:
        helpers.run(lane, brief, None)
        while not self.is_over and (index := self.lanes.take(lane)) is not None:
            future = self.futures[index]
            item = Pickled(self.items[index]).write(self.folder / str(index))
            future.set_result(helpers.run(lane, brief, item))
            item.path.unlink()

    def _in_background(self, function: Callable, *arguments: Any) -> None:
        """Start a thread whose failure only leaves its work to the caller."""

        def attempt() -> None:
            with suppress(Exception):
                function(*arguments)
            if self.is_over:  # It may have written a file while the caller cleaned up.
                self.scratch.cleanup()

        if not self.is_over:
            threading.Thread(target=attempt, daemon=True).start()
