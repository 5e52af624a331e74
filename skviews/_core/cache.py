"""A least-recently-used cache of arrays, bounded in memory."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakValueDictionary

Value = TypeVar("Value")

#: What an entry costs beyond its arrays, roughly, in bytes.
OVERHEAD = 1000


class Cache:
    """Keeps the values used last, up to `max_bytes` of their `nbytes`, or all.

    Threads may share it. A copy or a pickle of it is empty.
    """

    def __init__(self, max_bytes: int | None) -> None:
        self.max_bytes, self.nbytes = max_bytes, 0
        self._entries: OrderedDict[Hashable, Any] = OrderedDict()
        self._lock = threading.Lock()
        self._key_locks: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()

    def __reduce__(self) -> tuple[type, tuple[int | None]]:
        return type(self), (self.max_bytes,)

    def get(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Give the value for `key`. Of threads that miss at once, one computes it."""
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
                return self._entries[key]
            key_lock = self._key_locks.setdefault(key, threading.Lock())
        with key_lock:
            with self._lock:
                if key in self._entries:
                    return self._entries[key]
            value = compute()
            with self._lock:
                self._store(key, value)
            return value

    def _store(self, key: Hashable, value: Any) -> None:
        self._entries[key] = value
        if self.max_bytes is not None:
            self.nbytes += _size(value)
            while self.nbytes > self.max_bytes and len(self._entries) > 1:
                self.nbytes -= _size(self._entries.popitem(last=False)[1])


def _size(value: Any) -> int:
    return value.nbytes + OVERHEAD
