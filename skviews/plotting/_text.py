"""Names and angles as the displays write them."""

from typing import Any

from numpy.typing import ArrayLike


def viewpoint_text(azimuth: float, elevation: float, roll: float = 0) -> str:
    """Give a viewpoint in whole degrees, the azimuth below 360, and any roll."""
    text = f"az {round(azimuth) % 360}°, el {round(elevation)}°"
    return f"{text}, roll {round(roll)}°" if abs(roll) > 0.5 else text


def name_ticks(axis: Any, count: int, names: ArrayLike | None) -> None:
    """Mark 0, 1, 2 and so on with `names`, in which a dollar sign starts no formula."""
    axis.set_ticks(
        range(count), range(count) if names is None else names, parse_math=False
    )
