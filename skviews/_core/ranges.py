"""Arguments that give one number, or the least and greatest of a range."""

from typing import Any

import numpy as np


def check_range(value: Any, name: str, *, whole: bool = False) -> tuple[Any, Any]:
    """Give the least and greatest: counts from 0 if `whole`, else positive numbers."""
    ends = np.asarray(value, dtype=object)
    if ends.shape in ((), (2,)):
        ends = np.array(np.broadcast_to(ends, 2).tolist())
        if ends.shape == (2,) and ends.dtype.kind in ("iu" if whole else "iuf"):
            low, high = ends.tolist()
            if 0 <= low <= high < np.inf and (whole or low > 0):
                return low, high
    kind = "a whole number from 0" if whole else "a positive number"
    raise ValueError(
        f"{name} must be {kind}, or the least and greatest of them; got {value!r}."
    )
